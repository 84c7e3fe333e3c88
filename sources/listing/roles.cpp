#include "sources/listing/roles.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <unordered_set>

#include "core/messages/warnings.h"
#include "sources/labels.h"
#include "sources/listing/numbers.h"
#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

using Positions = std::vector<std::size_t>;

template <class Test>
Positions columns_where(const Table& table, const Test& test) {
  Positions found;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (test(table.columns[i])) found.push_back(i);
  }
  return found;
}

Positions every_column(const Table& table) {
  return columns_where(table, [](const auto&) { return true; });
}

std::string names_of(const Table& table, const Positions& positions) {
  std::string names;
  for (const std::size_t i : positions) {
    if (names.size() > 300) return names + ", ...";
    if (!names.empty()) names += ", ";
    names += table.header_line != 0 ? shown(table.columns[i].name) : table.columns[i].name;
  }
  return names;
}

[[noreturn]] void refuse_choice(const Table& table, const Positions& among, const char* remedy) {
  refuse(table.header_line != 0 ? table.header_line : table.lines.front(),
         "it is not clear whether ",
         among.size() == 1 ? "the column " : "any or which of the columns ", names_of(table, among),
         " holds the ", remedy);
}

/// The positions of the columns, by their exact names and by key_of their names.
struct ColumnNames {
  explicit ColumnNames(const Table& table) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      exact[table.columns[i].name].push_back(i);
      loose[key_of(table.columns[i].name)].push_back(i);
    }
  }

  Positions find(const std::string& name) const {
    if (const auto found = exact.find(name); found != exact.end()) return found->second;
    const auto found = loose.find(key_of(name));
    return found != loose.end() ? found->second : Positions{};
  }

  std::map<std::string, Positions> exact;
  std::map<std::string, Positions> loose;
};

std::size_t given_column(const Table& table, const ColumnNames& names,
                         const FileListOptions::Column& column, const char* option) {
  const auto* name = std::get_if<std::string>(&column);
  Positions found;
  if (name != nullptr) {
    found = names.find(*name);
  } else if (table.delimiter == 0) {
    throw std::invalid_argument(text(option, " must be a name: JSON's keys have no order"));
  } else if (const auto i = static_cast<std::size_t>(std::get<int>(column));
             i < table.columns.size()) {
    found = {i};
  }
  if (found.size() == 1) return found[0];
  throw std::invalid_argument(
      text(option, " is ", name != nullptr ? shown(*name) : text(std::get<int>(column)), ", which ",
           found.empty() ? "is none" : "matches several",
           " of the listing's columns: ", names_of(table, every_column(table))));
}

bool counts_rows(const Texts& cells) {
  const std::size_t first = cells[0] == "1" ? 1 : 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(first + i)) return false;
  }
  return true;
}

/// Whether the cells hold JSON objects or lists of them, as boxes and dialogues are stored. The
/// first cell that is not empty decides.
bool holds_objects(const Texts& cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string_view cell = cells[i];
    if (is_list_or_object(cell)) {
      const std::size_t first = cell.find_first_not_of("[ \t\r\n");
      return first != cell.npos && cell[first] == '{';
    }
    if (!cell.empty() && cell != "[]") return false;
  }
  return false;
}

/// Warns if the column that was taken for the label differs in nearly every row, as a row number,
/// an id or a sentence does. Fractions and vectors differ too, but they do not become classes.
void warn_if_nearly_unique(const Table::Column& column) {
  constexpr std::size_t kFewestRows = 30;
  const Texts& cells = column.cells;
  std::unordered_set<std::string_view> distinct;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    distinct.insert(cells[i]);
    if (i + 1 - distinct.size() > cells.size() / 10) return;
  }
  const auto is_class = [](std::string_view cell) {
    std::vector<float> vector;
    const std::optional<double> real = parse_real(cell, cell.find(',') != cell.npos ? ',' : '.');
    return real ? *real == std::floor(*real) : !parse_vector(cell, vector);
  };
  if (cells.size() < kFewestRows || !std::ranges::all_of(distinct, is_class)) return;
  warn(text("the column ", shown(column.name), " is taken for the label, but has ", distinct.size(),
            " different values in ", cells.size(),
            " rows; pass label_column=[] if it is no label, ",
            "or name it with label_column= if it is"));
}

}  // namespace

bool holds_images(const Table::Column& column) {
  const std::size_t count = std::min<std::size_t>(column.cells.size(), 100);
  std::size_t images = 0;
  for (std::size_t i = 0; i < count; ++i) images += is_image_name(column.cells[i]) ? 1 : 0;
  return images * 2 >= count;
}

std::size_t find_path_column(const Table& table, const FileListOptions& options,
                             const Exists& exists) {
  if (options.path_column)
    return given_column(table, ColumnNames(table), *options.path_column, "path_column");
  // Rank the columns. Naming a file that exists counts most, then image extensions, then the
  // header.
  std::vector<int> ranks;
  for (const Table::Column& column : table.columns) {
    const Meaning meaning = meaning_of(column.name);
    const bool may_be_paths = meaning < Meaning::index || holds_images(column);
    const bool there = may_be_paths && exists(column.cells[0]);
    ranks.push_back((there ? 8 : 0) + (holds_images(column) ? 4 : 0) +
                    (meaning == Meaning::path ? 2 : 0) + (meaning == Meaning::id ? 1 : 0));
  }
  // The header and the extensions together outrank existence. Otherwise one missing image would
  // make a column of masks the paths.
  const Positions named = columns_where(table, [](const auto& column) {
    return meaning_of(column.name) == Meaning::path && holds_images(column);
  });
  if (named.size() == 1) return named[0];
  const int top = *std::ranges::max_element(ranks);
  Positions best;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (ranks[i] == top) best.push_back(i);
  }
  // Bare ids and integer labels look alike, and with no header the id comes first.
  if (best.size() == 1 ||
      (table.header_line == 0 && best[0] == 0 && !holds_images(table.columns[0]))) {
    return best[0];
  }
  refuse_choice(table, best, "paths; pass path_column=");
}

std::vector<std::size_t> find_label_columns(const Table& table, std::size_t path,
                                            const FileListOptions& options) {
  constexpr const char* kRemedy =
      "label; pass label_column= with one, several for a vector, or [] for none";
  Positions found;
  if (options.label_columns) {
    for (const ColumnNames names(table); const auto& column : *options.label_columns) {
      found.push_back(given_column(table, names, column, "label_column"));
      if (found.back() == path) throw std::invalid_argument("label_column is the column of paths");
    }
    return found;
  }
  const auto meaning = [&](Meaning wanted) {
    return columns_where(table, [&](const Table::Column& column) {
      return &column != &table.columns[path] && meaning_of(column.name) == wanted;
    });
  };
  const auto blank = [&](std::size_t i) { return table.columns[i].cells.all_blank(); };
  for (const Meaning usual : {Meaning::label, Meaning::target, Meaning::caption}) {
    found = meaning(usual);
    if (found.size() > 1) refuse_choice(table, found, kRemedy);
    if (found.size() == 1) return blank(found[0]) ? Positions{} : found;
  }
  found = meaning(Meaning::none);
  std::erase_if(found, [&](std::size_t i) {
    const Table::Column& column = table.columns[i];
    return blank(i) || holds_images(column) || column.cells[0].starts_with('{');  // JSON objects
  });
  if (table.header_line == 0 && !found.empty() && found[0] < path &&
      counts_rows(table.columns[found[0]].cells)) {
    if (found.size() == 1) refuse_choice(table, found, kRemedy);
    found.erase(found.begin());
  }
  if (found.size() == 1 && options.label_type == FileListOptions::LabelType::automatic &&
      options.classes.empty()) {
    const Table::Column& column = table.columns[found[0]];
    if (holds_objects(column.cells)) return {};
    warn_if_nearly_unique(column);
  }
  if (found.size() <= 1) return found;
  // Hugging Face's metadata files often have no label.
  if (table.columns[path].name == "file_name") return {};
  refuse_choice(table, found, kRemedy);
}

}  // namespace pinfeed::detail::listing
