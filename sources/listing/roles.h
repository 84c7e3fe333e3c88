#pragma once

#include "sources/listing/table.h"

namespace pinfeed::detail::listing {

/// Whether most of a column's first cells end in an image's extension.
bool holds_images(const Table::Column& column);

std::size_t find_path_column(const Table& table, const FileListOptions& options,
                             const Exists& exists);
std::vector<std::size_t> find_label_columns(const Table& table, std::size_t path,
                                            const FileListOptions& options);

}  // namespace pinfeed::detail::listing
