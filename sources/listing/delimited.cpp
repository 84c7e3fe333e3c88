#include <algorithm>

#include "core/messages/warnings.h"
#include "core/spelling/lines.h"
#include "sources/listing/layout.h"
#include "sources/listing/numbers.h"
#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

bool shows_decimal_commas(const Table& table) {
  if (table.delimiter != '\t' && table.delimiter != '|') return false;
  return std::ranges::any_of(table.columns, [](const Table::Column& column) {
    for (std::size_t i = 0; i < std::min<std::size_t>(column.cells.size(), 100); ++i) {
      if (parse_real(column.cells[i], ',') && !parse_real(column.cells[i], '.')) return true;
    }
    return false;
  });
}

/// Two stray quotes make one cell of the rows between them. RowReader notices that if the cell
/// holds an image's name. An id without an extension has to be looked up on storage, which is slow,
/// so at most `lookups` more are.
void refuse_swallowed_ids(const Row& row, char delimiter, const Exists& exists, int& lookups) {
  if (delimiter == ' ') return;  // any word of a real caption could be an id
  for (std::string_view rest : row.cells) {
    if (rest.find(delimiter) == rest.npos || rest.find_first_of("\r\n") == rest.npos) continue;
    const std::string ends{delimiter, '\r', '\n'};
    while (!rest.empty() && lookups > 0) {
      const std::size_t length = std::min(rest.find_first_of(ends), rest.size());
      const std::string_view id = trim(rest.substr(0, length));
      rest.remove_prefix(std::min(length + 1, rest.size()));
      // Real text has numbers beside commas too, so those are not looked up.
      if (id.empty() || (delimiter != '\t' && is_numeral(id))) continue;
      --lookups;
      if (exists(id) && std::ranges::find(row.cells, id) == row.cells.end()) {
        refuse(row.line, "a quote runs over several lines and holds ", shown(id),
               ", which names another file; close the quote, or use JSON Lines for such text");
      }
    }
  }
}

/// The position of the label column, if spaces separate the cells, the user named exactly one label
/// column, and that column can be the last.
std::optional<std::size_t> spaced_label(const Layout& layout, const FileListOptions& options) {
  if (layout.dialect.delimiter != ' ' || !options.label_columns ||
      options.label_columns->size() != 1) {
    return {};
  }
  const FileListOptions::Column& column = options.label_columns->front();
  const bool has_header = layout.header.line != 0;
  const std::size_t last = layout.width - 1;
  if (const auto* name = std::get_if<std::string>(&column)) {
    const bool is_last = has_header && key_of(*name) == key_of(layout.header.cells[last]);
    return is_last ? std::optional(last) : std::nullopt;
  }
  const auto position = static_cast<std::size_t>(std::get<int>(column));
  const bool can_be_last = has_header ? position == last : position <= last;
  return position != 0 && can_be_last ? std::optional(position) : std::nullopt;
}

/// Where spaces separate the cells, a row with more words than the first has a label with spaces in
/// it, provided that the user said which column is the label. Each label is then the rest of its
/// line.
void allow_for_spaced_labels(std::string_view content, Layout& layout,
                             const FileListOptions& options) {
  const std::optional<std::size_t> label = spaced_label(layout, options);
  if (!label) return;
  std::size_t short_line = 0;
  RowReader reader(content, layout.dialect);
  for (Row row; reader.next(row);) {
    if (row.line < layout.first_line) continue;
    if (row.cells.size() > layout.width) {
      layout.dialect.last_cell = *label;
      layout.width = *label + 1;
      return;
    }
    if (row.cells.size() < layout.width && short_line == 0) short_line = row.line;
  }
  if (short_line == 0 || *label + 1 == layout.width) return;
  warn(text("line ", short_line, " has fewer words than line ", layout.first_line, ", and the ",
            "label is one word of each; if labels have spaces in them, quote them, or put tabs ",
            "between the columns and pass delimiter='\\t'"));
}

}  // namespace

Table read_delimited(std::string_view content, const FileListOptions& options,
                     const Exists& exists) {
  FileListOptions layout_options;
  layout_options.path_column = options.path_column;
  layout_options.label_columns = options.label_columns;
  layout_options.header = options.header;
  layout_options.delimiter = options.delimiter;
  // Excel may name the delimiter in a first line such as "sep=;". That line is removed but for its
  // ending, so that the other lines keep their numbers.
  std::string_view rest = content;
  const std::string_view first = take_line(rest);
  const std::string_view hint = first.substr(first.starts_with('"') ? 1 : 0);
  if (hint.size() >= 5 && lower(hint.substr(0, 4)) == "sep=" && !is_image_name(hint)) {
    layout_options.delimiter = options.delimiter.value_or(hint[4]);
    content.remove_prefix(first.size());
  }

  Layout layout = find_layout(content, layout_options, exists);
  allow_for_spaced_labels(content, layout, layout_options);
  Table table;
  table.delimiter = layout.dialect.delimiter;
  table.header_line = layout.header.line;
  for (std::size_t i = 0; i < layout.width; ++i) {
    table.columns.push_back({table.header_line != 0 ? layout.header.cells[i] : std::to_string(i)});
  }
  RowReader reader(content, layout.dialect);
  int lookups = 10'000;
  for (Row row; reader.next(row);) {
    if (row.line < layout.first_line) continue;
    refuse_swallowed_ids(row, table.delimiter, exists, lookups);
    // Listings that were joined end to end repeat their header.
    if (row.cells == layout.header.cells && has_column_name(row, layout_options)) continue;
    if (row.cells.size() > layout.width) {
      refuse(
          row.line, "it has ", row.cells.size(), " cells, but line ",
          table.header_line != 0 ? table.header_line : layout.first_line, " has ", layout.width,
          "; quote cells that hold a ", shown({&table.delimiter, 1}), ", or pass delimiter=",
          table.delimiter == ' ' ? ", or label_column= if the rest of the line is the label" : "");
    }
    row.cells.resize(layout.width);
    for (std::size_t i = 0; i < layout.width; ++i) table.columns[i].cells.push_back(row.cells[i]);
    table.lines.push_back(static_cast<std::uint32_t>(row.line));
    limit_cells(table, content.size());
  }
  table.points_may_group = table.delimiter == ';' || shows_decimal_commas(table);
  return table;
}

}  // namespace pinfeed::detail::listing
