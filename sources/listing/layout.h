#pragma once

#include "sources/listing/rows.h"
#include "sources/listing/table.h"

namespace pinfeed::detail::listing {

/// How a delimited listing is laid out, as its first rows show.
struct Layout {
  Dialect dialect;
  Row header;                  ///< its line is 0 if there is none
  std::size_t first_line = 1;  ///< rows above it are titles and the header
  std::size_t width = 1;
};

Dialect find_dialect(std::string_view content, const FileListOptions& options,
                     const Exists& exists);
Layout find_layout(std::string_view content, const FileListOptions& options, const Exists& exists);

/// The first 100 rows. It stops at a malformed row, which is reported when the whole is read.
std::vector<Row> first_rows(std::string_view content, Dialect dialect);
/// The position of the row's first cell with an image's extension, or else its number of cells.
std::size_t image_position(const Row& row);
/// Whether the row has a column's name in it, a usual one or one from the options.
bool has_column_name(const Row& row, const FileListOptions& options);

}  // namespace pinfeed::detail::listing
