#pragma once

#include "sources/listing/values.h"

namespace pinfeed::detail::listing {

struct LabelColumn {
  Values values;
  std::vector<std::string> classes{};
};

/// `columns` is not empty.
LabelColumn labels_from_table(const Table& table, const std::vector<std::size_t>& columns,
                              const FileListOptions& options);
/// From `options.labels`, which must have `count` entries.
LabelColumn labels_from_options(std::size_t count, const FileListOptions& options);

}  // namespace pinfeed::detail::listing
