#include <algorithm>
#include <set>
#include <tuple>

#include "sources/listing/layout.h"
#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

bool has_image(const Row& row) { return image_position(row) < row.cells.size(); }

/// The signs that a character is the delimiter, strongest first.
struct Evidence {
  std::size_t images_set_apart = 0;
  bool header = false;
  std::size_t rows_split = 0;

  auto ranked() const { return std::tuple(images_set_apart, header, rows_split); }
};

Evidence weigh(const std::vector<Row>& rows, char delimiter, const FileListOptions& options,
               const Exists& exists) {
  Evidence evidence;
  bool in_data = false;
  for (const Row& row : rows) {
    const std::size_t image = image_position(row);
    in_data = in_data || has_image(row);
    if (row.cells.size() < 2) continue;
    ++evidence.rows_split;
    if (!in_data && has_column_name(row, options)) evidence.header = true;
    // "my cat.jpg" is more often one name than a label and a name.
    const bool doubtful = delimiter == ' ' && image + 1 == row.cells.size();
    if (has_image(row) && (!doubtful || exists(row.cells[image]))) ++evidence.images_set_apart;
  }
  return evidence;
}

char find_delimiter(std::string_view content, const FileListOptions& options,
                    const Exists& exists) {
  const std::vector<Row> lines = first_rows(content, {});
  const auto whole = std::ranges::find_if(lines, has_image);
  char best = '\n';
  Evidence most;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    const std::vector<Row> rows = first_rows(content, {delimiter});
    const Evidence evidence = weigh(rows, delimiter, options, exists);
    const std::size_t images = std::ranges::count_if(rows, has_image);
    const bool enough = images > 0 ? evidence.images_set_apart * 2 >= images
                                   : evidence.header || evidence.rows_split * 2 > rows.size();
    // Spaces in titles and captions split more rows than the real delimiter does, so the number of
    // rows split does not count in favour of a space.
    const bool better = delimiter != ' ' || best == '\n'
                            ? evidence.ranked() > most.ranked()
                            : std::tie(evidence.images_set_apart, evidence.header) >
                                  std::tie(most.images_set_apart, most.header);
    const bool headed = evidence.header && delimiter != ' ';  // the other columns may be blank
    if ((enough || headed) && better) std::tie(best, most) = std::pair(delimiter, evidence);
  }
  if (most.header && best != ' ') return best;
  if (whole != lines.end() && (most.images_set_apart == 0 || exists(whole->cells[0]))) return '\n';
  if (!lines.empty() && exists(lines.back().cells[0])) return '\n';
  if (best != '\n') return best;
  // A spreadsheet with one filled column is exported with a delimiter at the end of each line.
  for (const char delimiter : {';', ','}) {
    if (!lines.empty() && lines.back().cells[0].ends_with(delimiter)) return delimiter;
  }
  return best;
}

/// The dialect of a listing whose cells are separated by spaces. Without quotes, only the cells'
/// contents tell which spaces lie inside a path or a label.
Dialect spaced_dialect(std::string_view content, const FileListOptions& options,
                       const Exists& exists) {
  Dialect dialect{' ', true};
  const std::vector<Row> words = first_rows(content, {' '});
  const auto data = std::ranges::find_if(words, has_image);
  if (data == words.end()) return {' '};
  const Row* header =
      data != words.begin() && has_column_name(data[-1], options) ? &data[-1] : nullptr;
  if (const std::size_t image = image_position(*data); image > 0) {
    const bool named = header != nullptr && image < header->cells.size() &&
                       meaning_of(header->cells[image]) == Meaning::path && header->cells[0] != "#";
    if (named || exists(data->cells[image])) return {' '};
  }
  if (header == nullptr || header->cells.size() == 2) dialect.last_cell = 1;
  for (const Row& row : first_rows(content, {' ', true})) {
    if (row.line < data->line || row.cells.size() < 3) continue;
    if (std::ranges::any_of(row.cells, is_numeral)) dialect.last_cell = 0;
  }
  return dialect;
}

}  // namespace

std::vector<Row> first_rows(std::string_view content, Dialect dialect) {
  std::vector<Row> rows;
  RowReader reader(content, dialect);
  try {
    for (Row row; rows.size() < 100 && reader.next(row);) rows.push_back(row);
  } catch (const SourceError&) {
    return rows;
  }
  return rows;
}

std::size_t image_position(const Row& row) {
  return std::ranges::find_if(row.cells, is_image_name) - row.cells.begin();
}

bool has_column_name(const Row& row, const FileListOptions& options) {
  auto given = options.label_columns.value_or(std::vector<FileListOptions::Column>{});
  if (options.path_column) given.push_back(*options.path_column);
  std::set<std::string> keys;
  for (const auto& column : given) {
    if (const auto* name = std::get_if<std::string>(&column)) keys.insert(key_of(*name));
  }
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    const Meaning meaning = meaning_of(cell);
    return (meaning != Meaning::none && meaning != Meaning::index) || keys.contains(key_of(cell));
  });
}

Dialect find_dialect(std::string_view content, const FileListOptions& options,
                     const Exists& exists) {
  const char delimiter =
      options.delimiter ? *options.delimiter : find_delimiter(content, options, exists);
  return delimiter == ' ' ? spaced_dialect(content, options, exists) : Dialect{delimiter};
}

}  // namespace pinfeed::detail::listing
