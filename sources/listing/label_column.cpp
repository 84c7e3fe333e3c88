#include "sources/listing/label_column.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "core/spelling/unicode.h"
#include "sources/labels.h"
#include "sources/listing/numbers.h"
#include "sources/listing/words.h"

namespace pinfeed::detail::listing {
namespace {

using LabelType = FileListOptions::LabelType;

/// The distinct spellings in a column.
struct Names {
  explicit Names(const Texts& cells) {
    std::unordered_map<std::string_view, std::int64_t> seen;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const auto [entry, is_new] = seen.try_emplace(cells[row], names.size());
      if (is_new) {
        names.emplace_back(cells[row]);
        first_rows.push_back(row);
      }
      of_row.push_back(entry->second);
    }
  }

  LabelColumn as_classes(const FileListOptions& options) && {
    const Labels labels(names, options.classes, "the labels");
    for (std::int64_t& id : of_row) id = labels.ids()[id];
    return {std::move(of_row), labels.classes()};
  }

  std::vector<std::string> names;
  std::vector<std::size_t> first_rows;
  Integers of_row;
};

/// A name without the differences that people overlook: case, spacing, a final full stop,
/// full-width letters and Unicode normalisation.
std::string fold(std::string_view name) {
  std::string folded;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view next = name.substr(at, 3);
    char c = next[0];
    if (next.size() == 3 && next >= "\uff01" && next <= "\uff5e") {
      // ASCII's full-width forms, which lie in its order.
      c = static_cast<char>(' ' + (next[1] & 1) * 64 + (next[2] & 63));
      at += 2;
    } else if (next == "\u3000" || next == "\u200b" || next.starts_with("\u00a0")) {
      at += c == '\xc2' ? 1 : 2;
      c = ' ';
    }
    if (c != ' ' && c != '\0') {
      folded += c;
    } else if (!folded.ends_with(' ')) {
      folded += ' ';
    }
  }
  folded = lower(trim(folded));
  if (folded.ends_with('.')) folded.pop_back();
  return lower(decomposed(folded));
}

/// Refuses a column of class names that looks like numbers. A few numerals among many words are
/// names. But if half of the names or of the rows look like numbers, the rest are more likely
/// errors, or numbers in an unknown spelling.
void check_numbers_among_names(const Table& table, const Names& found) {
  std::vector<bool> is_number;
  for (const std::string& name : found.names) is_number.push_back(resembles_number(name));
  const auto names = static_cast<std::size_t>(std::count(is_number.begin(), is_number.end(), true));
  const std::size_t rows =
      std::ranges::count_if(found.of_row, [&](std::int64_t name) { return is_number[name]; });
  const bool few = 2 * names < is_number.size() && 2 * rows < found.of_row.size();
  const auto no_class = std::ranges::find(found.names, "-1");
  if (few && no_class == found.names.end()) return;

  auto odd = few ? no_class : std::ranges::find_if(found.names, [](const std::string& name) {
    return !parse_real(name, '.') && !parse_real(name, ',');
  });
  if (odd == found.names.end()) odd = std::ranges::find_if(found.names, resembles_number);
  refuse(table.lines[found.first_rows[odd - found.names.begin()]],
         "the labels look like numbers, but are not all of one kind: ", shown(*odd),
         "; correct it, or pass label_type='class' or label_type='text'");
}

/// Refuses near-duplicate names, missing values and lists, which would each become a class.
void check_class_names(const Table& table, const Names& found) {
  std::unordered_map<std::string, std::size_t> folded;
  const auto line = [&](std::size_t i) { return table.lines[found.first_rows[i]]; };
  for (std::size_t i = 0; i < found.names.size(); ++i) {
    const std::string& name = found.names[i];
    const auto [twin, is_new] = folded.try_emplace(fold(name), i);
    if (const std::string& first = found.names[twin->second];
        !is_new && composed(first) != composed(name)) {
      refuse(line(i), "the label ", shown(name), " is nearly ", shown(first), " of line ",
             line(twin->second),
             "; spell them alike, or pass label_type='class' if they are two classes, or ",
             "label_type='text' for captions");
    }
    if (is_missing(name) && lower(name) != "none") {
      refuse(line(i), "the label ", shown(name), " usually marks a missing one; fill it in, ",
             "remove the row, or pass label_type='class' if it is a class");
    }
    if (is_list_or_object(name)) {
      refuse(line(i), "the label ", shown(name), " is a list or an object, not one class; pass ",
             "label_type='text' to get it as it is, or label_type='class' if it is a class");
    }
  }
  check_numbers_among_names(table, found);
}

/// Warns if cells such as "007" and "07" become one class id, since they may be two names.
void warn_of_two_spellings(const Texts& cells, const Values& values) {
  const auto* ids = std::get_if<Integers>(&values);
  if (ids == nullptr || !holds_codes(cells)) return;
  std::unordered_map<std::int64_t, std::string_view> spellings;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::string_view first = spellings.try_emplace((*ids)[row], cells[row]).first->second;
    if (first != cells[row]) return warn_of_one_id(first, cells[row], "the labels");
  }
}

LabelColumn from_numbers(Values values, const FileListOptions& options) {
  const auto* ids = std::get_if<Integers>(&values);
  if (options.label_type == LabelType::floats && ids != nullptr) {
    return {Reals(ids->begin(), ids->end())};
  }
  if (options.classes.empty()) return {std::move(values)};
  const std::size_t count = options.classes.size();
  const auto* vectors = std::get_if<Vectors>(&values);
  if (ids == nullptr && (vectors == nullptr || vectors->width != count)) {
    throw std::invalid_argument("classes needs labels that are names, ids or one number a class");
  }
  const Labels labels({}, options.classes, "the labels");
  if (const auto fault = ids != nullptr ? labels.first_fault(*ids) : std::nullopt) {
    throw SourceError(*fault);
  }
  return {std::move(values), labels.classes()};
}

void require_labels(const Table& table, const Table::Column& column, bool numbers) {
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    if (numbers ? !is_missing(column.cells[row]) : !column.cells[row].empty()) continue;
    refuse(table.lines[row], "the label in the column ", shown(column.name),
           " is missing; fill it in, remove the row, or pass label_column=[] for no labels");
  }
}

[[noreturn]] void refuse_text(const Table& table, const Table::Column& column) {
  std::size_t row = 0;
  while (row + 1 < table.lines.size() && parse_real(column.cells[row], '.')) ++row;
  refuse(table.lines[row], shown(column.cells[row]), " in the column ", shown(column.name),
         " is not a number, which a float or vector label needs");
}

Vectors join_columns(const Table& table, const std::vector<std::size_t>& columns,
                     const FileListOptions& options) {
  Vectors all{columns.size(), std::vector<float>(columns.size() * table.lines.size())};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Table::Column& column = table.columns[columns[i]];
    require_labels(table, column, true);
    const auto numbers = as_numbers(table, column, options.decimal);
    if (!numbers || std::holds_alternative<Vectors>(*numbers)) refuse_text(table, column);
    const auto* integers = std::get_if<Integers>(&*numbers);
    for (std::size_t row = 0; row < table.lines.size(); ++row) {
      all.numbers[row * all.width + i] = integers != nullptr
                                             ? static_cast<float>((*integers)[row])
                                             : static_cast<float>(std::get<Reals>(*numbers)[row]);
    }
  }
  return all;
}

/// Spreadsheets and pandas write class ids as 3.0.
Values whole_if_possible(Values values) {
  const auto* reals = std::get_if<Reals>(&values);
  const auto whole = [](double x) { return std::abs(x) < 0x1p53 && x == std::floor(x); };
  if (reals == nullptr || !std::ranges::all_of(*reals, whole)) return values;
  return Integers(reals->begin(), reals->end());
}

}  // namespace

LabelColumn labels_from_table(const Table& table, const std::vector<std::size_t>& columns,
                              const FileListOptions& options) {
  const LabelType type = options.label_type;
  const bool automatic = type == LabelType::automatic;
  if (columns.size() > 1) {
    if (!automatic && type != LabelType::floats) {
      throw std::invalid_argument("label_type cannot make classes or text of several columns");
    }
    return from_numbers(join_columns(table, columns, options), options);
  }
  const Table::Column& column = table.columns[columns[0]];
  const bool captions = meaning_of(column.name) == Meaning::caption && options.classes.empty();
  if (type == LabelType::text || (automatic && captions)) return {column.cells};
  require_labels(table, column, false);

  const bool named = Labels({}, options.classes, "").find(column.cells[0]).has_value();
  if (type == LabelType::floats || (automatic && !named)) {
    if (auto numbers = as_numbers(table, column, options.decimal)) {
      require_labels(table, column, true);
      if (automatic) warn_of_two_spellings(column.cells, *numbers);
      return from_numbers(automatic ? whole_if_possible(std::move(*numbers)) : *numbers, options);
    }
    if (!automatic) refuse_text(table, column);
  }
  Names found(column.cells);
  if (automatic && options.classes.empty()) check_class_names(table, found);
  return std::move(found).as_classes(options);
}

LabelColumn labels_from_options(std::size_t count, const FileListOptions& options) {
  const auto convert = [&]<class Given>(const Given& given) -> LabelColumn {
    if constexpr (std::is_same_v<Given, std::monostate>) {
      throw std::logic_error("there are no labels");
    } else {
      if (given.size() != count) {
        throw std::invalid_argument(
            text("labels has ", given.size(), " entries for ", count, " paths"));
      }
      constexpr bool kStrings = std::is_same_v<Given, std::vector<std::string>>;
      if (options.label_type != LabelType::automatic &&
          kStrings == (options.label_type == LabelType::floats)) {
        throw std::invalid_argument(
            text("label_type does not suit labels that are ", kStrings ? "strings" : "numbers"));
      }
      if constexpr (kStrings) {
        Texts cells;
        for (const std::string& label : given) cells.push_back(label);
        if (options.label_type == LabelType::text) return {std::move(cells)};
        Names found(cells);
        if (options.label_type == LabelType::automatic && options.classes.empty()) {
          warn_of_odd_names(found.names, "the labels");
        }
        return std::move(found).as_classes(options);
      } else if constexpr (std::is_same_v<Given, std::vector<std::vector<float>>>) {
        Vectors all{given[0].size(), {}};
        for (const auto& row : given) {
          if (row.empty() || row.size() != all.width) {
            throw std::invalid_argument("labels that are vectors must have one length, above 0");
          }
          all.numbers.insert(all.numbers.end(), row.begin(), row.end());
        }
        return from_numbers(std::move(all), options);
      } else {
        return from_numbers(given, options);
      }
    }
  };
  return std::visit(convert, options.labels);
}

}  // namespace pinfeed::detail::listing
