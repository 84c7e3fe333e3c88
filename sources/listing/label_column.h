#pragma once

#include "sources/listing/values.h"

namespace pinfeed::detail::listing {

struct LabelColumn {
  Values values;
  std::vector<std::string> classes{};
};

/// The labels in the table's `columns`, of which there is at least one. Several make a vector.
LabelColumn labels_from_table(const Table& table, const std::vector<std::size_t>& columns,
                              const FileListOptions& options);
/// The labels in `options.labels`, which must have `count` entries.
LabelColumn labels_from_options(std::size_t count, const FileListOptions& options);

}  // namespace pinfeed::detail::listing
