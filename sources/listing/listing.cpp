#include "sources/listing/listing.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/spelling/lines.h"
#include "sources/listing/encoding.h"
#include "sources/listing/roles.h"
#include "sources/listing/words.h"
#include "storage/url.h"

namespace pinfeed::detail::listing {
namespace {

/// Why a cell cannot be a path, or null.
const char* fault_of(std::string_view path) {
  if (path.empty()) return "is empty";
  if (path.find('\0') != path.npos) return "has a NUL in it";
  return nullptr;
}

bool is_json(std::string_view content) {
  while (!content.empty()) {
    const std::string_view line = trim(take_line(content));
    // Look past comments, so that the JSON reader can report that they are not allowed.
    if (line.empty() || line.starts_with('#') || line.starts_with("//")) continue;
    // A file's name may start with a bracket too.
    if (line[0] != '{' && line[0] != '[') return false;
    const std::string_view inside = trim(line.substr(1));
    return inside.empty() || inside[0] == '"' || inside[0] == '{' || inside[0] == '\'';
  }
  return false;
}

Texts checked_paths(const Table& table, const Table::Column& column, const Exists& exists) {
  // Among names with extensions, one without is likely a note or a total. Only those are looked up.
  int lookups = holds_images(column) ? 100 : 0;
  // A missing file is reported only after the other lookups, so that a server gets them together.
  std::optional<std::size_t> first_missing;
  Texts paths;
  std::string path;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    path = column.cells[row];
    std::ranges::replace(path, '\\', '/');
    if (const char* fault = fault_of(path)) {
      if (first_missing) break;
      refuse(table.lines[row], "the path ", shown(path), " in the column ", shown(column.name), " ",
             fault);
    }
    if (lookups > 0 && !is_image_name(path) && !is_url(path)) {
      --lookups;
      if (!exists(path) && !first_missing) first_missing = row;
    }
    paths.push_back(path);
  }
  if (first_missing) {
    refuse(table.lines[*first_missing], shown(paths[*first_missing]),
           " is neither an image's name nor a file; remove the row, or pass delimiter= or ",
           "path_column= if the columns were mistaken");
  }
  return paths;
}

bool has_labels(const FileListOptions& options) { return options.labels.index() != 0; }

}  // namespace

Listing parse_listing(std::string bytes, const FileListOptions& options, const Exists& exists) {
  Table table = [&] {
    const std::string content = to_utf8(std::move(bytes), options.encoding);
    return is_json(content) ? read_json_lines(content) : read_delimited(content, options, exists);
  }();
  if (table.lines.empty() || table.columns.empty()) throw SourceError("it lists no images");

  Listing listing;
  const std::size_t path = find_path_column(table, options, exists);
  listing.paths = checked_paths(table, table.columns[path], exists);
  std::vector<std::size_t> labels;
  if (has_labels(options)) {
    listing.labels = labels_from_options(table.lines.size(), options);
  } else if (labels = find_label_columns(table, path, options); !labels.empty()) {
    listing.labels = labels_from_table(table, labels, options);
  }

  std::set<std::string> taken{"label"};
  std::map<std::string, int> copies;  // of each name
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    Table::Column& column = table.columns[i];
    const bool is_label = labels.size() == 1 && labels[0] == i;
    if (column.name.empty() || (is_label && column.name == "label")) continue;
    std::string name = column.name;
    while (!taken.insert(name).second) name = text(column.name, ".", ++copies[column.name]);
    if (i == path) {
      listing.path_column = name;
      continue;
    }
    const bool is_text = column.holds_strings || holds_codes(column.cells) ||
                         (is_label && options.label_type != FileListOptions::LabelType::floats &&
                          (!listing.labels->classes.empty() ||
                           std::holds_alternative<Texts>(listing.labels->values)));
    auto numbers = is_text ? std::nullopt : as_numbers(table, column, options.decimal);
    listing.columns.emplace(name, numbers ? std::move(*numbers) : Values(std::move(column.cells)));
  }
  return listing;
}

Listing make_listing(const std::vector<std::string>& paths, const FileListOptions& options) {
  if (paths.empty()) throw SourceError("the list of paths is empty");
  Listing listing;
  for (const std::string& path : paths) {
    if (const char* fault = fault_of(path)) {
      throw SourceError(
          text("path ", listing.paths.size(), " of the list, ", shown(path), ", ", fault));
    }
    listing.paths.push_back(path);
  }
  if (has_labels(options)) listing.labels = labels_from_options(paths.size(), options);
  return listing;
}

}  // namespace pinfeed::detail::listing
