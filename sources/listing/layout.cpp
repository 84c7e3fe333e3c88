#include "sources/listing/layout.h"

#include <algorithm>
#include <span>

#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

/// pandas calls columns that have no names 0, 1 and so on.
bool is_numbered_header(const Row& row) {
  const std::size_t first = row.cells[0].empty() ? 1 : 0;
  for (std::size_t i = first; i < row.cells.size(); ++i) {
    if (row.cells[i] != std::to_string(i - first)) return false;
  }
  return true;
}

/// Whether `row`, which has no usual column name in it and lies just above `data`, is a header.
/// Throws SourceError if that cannot be told.
bool is_unusual_header(const Row& row, const Row& data, const FileListOptions& options) {
  if (options.header) return *options.header;
  const std::size_t image = image_position(data);
  const bool by_extension = image < data.cells.size();
  if (by_extension && is_numbered_header(row)) return true;
  const bool only_words = std::ranges::none_of(row.cells, is_numeral);
  const bool word_above_image = by_extension && (image >= row.cells.size() ||
                                                 row.cells[image].find('/') == std::string::npos);
  if (only_words && (word_above_image || std::ranges::any_of(data.cells, is_numeral))) return true;
  refuse(row.line, "the row that starts with ", shown(row.cells[0]),
         " may be a header, or a sample whose file is missing; pass header=True or header=False");
}

/// The header among the rows `above` the first that is surely a sample, or null.
const Row* find_header(std::span<const Row> above, const Row& data, bool spaced,
                       const FileListOptions& options) {
  const Row* header = nullptr;
  for (const Row& row : above) {
    // A title may hold a usual column name too, but it is not as wide as the table.
    const bool fits = spaced ? row.cells.size() - (row.cells[0] == "#" ? 1 : 0) == data.cells.size()
                             : row.cells.size() >= std::min<std::size_t>(data.cells.size(), 2);
    if (fits && has_column_name(row, options)) header = &row;
  }
  if (header != nullptr || above.empty()) return header;
  const Row& last = above.back();
  const bool is_title = spaced && (last.cells.size() > data.cells.size() ||
                                   last.cells.size() + 1 < data.cells.size());
  if (is_title || (last.cells.size() == 1 && data.cells.size() > 1)) return nullptr;
  return is_unusual_header(last, data, options) ? &last : nullptr;
}

}  // namespace

Layout find_layout(std::string_view content, const FileListOptions& options, const Exists& exists) {
  Layout layout;
  layout.dialect = find_dialect(content, options, exists);
  const bool spaced = layout.dialect.delimiter == ' ';
  const std::vector<Row> rows = first_rows(content, layout.dialect);
  if (rows.empty()) return layout;

  auto data = rows.begin();
  const Row* header = nullptr;
  if (options.header != false) {
    data = std::ranges::find_if(rows, [&](const Row& row) {
      const auto cells = std::span(row.cells).first(std::min<std::size_t>(row.cells.size(), 16));
      return image_position(row) < row.cells.size() || std::ranges::any_of(cells, exists);
    });
    if (data == rows.end()) {
      const auto named =
          std::ranges::find_if(rows, [&](const Row& row) { return has_column_name(row, options); });
      data = named == rows.end() ? rows.begin() + 1 : named + 1;
    }
    if (data == rows.begin() && options.header) ++data;
    header = find_header({rows.begin(), data}, data == rows.end() ? rows.back() : *data, spaced,
                         options);
  }

  if (header != nullptr) {
    layout.header = *header;
    layout.first_line = header->line + 1;
    auto& names = layout.header.cells;
    if (spaced && names.size() > 1 && names[0] == "#") names.erase(names.begin());
    // R and CelebA give the first column no name.
    if (data != rows.end() && data->cells.size() == names.size() + 1 &&
        image_position(*data) == 0 && spaced && meaning_of(names[0]) != Meaning::path) {
      names.insert(names.begin(), "path");
    }
    layout.width = names.size();
  } else if (data != rows.end()) {
    layout.first_line = data->line;
    layout.width = data->cells.size();
    for (auto row = rows.begin(); row != data; ++row) {
      if (row->cells.size() != layout.width) continue;
      refuse(row->line, "the row that starts with ", shown(row->cells[0]),
             " may be a title, or a sample whose file is missing; remove it or pass header=False");
    }
  }
  return layout;
}

}  // namespace pinfeed::detail::listing
