#include "sources/listing/values.h"

#include <cmath>

#include "sources/listing/numbers.h"

namespace pinfeed::detail::listing {
namespace {

std::optional<Integers> as_integers(const Texts& cells) {
  Integers all;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto number = parse_integer(cells[i]);
    if (!number) return std::nullopt;
    all.push_back(*number);
  }
  return all;
}

std::optional<Reals> as_reals(const Texts& cells, char decimal) {
  Reals all;
  bool any = false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto number = parse_real(cells[i], decimal);
    if (!number && !is_missing(cells[i])) return std::nullopt;
    all.push_back(number.value_or(NAN));
    any = any || number;
  }
  return any ? std::optional(std::move(all)) : std::nullopt;
}

std::optional<Vectors> as_vectors(const Texts& cells) {
  Vectors all;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!parse_vector(cells[i], all.numbers)) return std::nullopt;
    if (i == 0) all.width = all.numbers.size();
    if (all.width == 0 || all.numbers.size() != (i + 1) * all.width) return std::nullopt;
  }
  return all;
}

}  // namespace

Value value_at(const Values& values, std::size_t row) {
  if (const auto* integers = std::get_if<Integers>(&values)) return (*integers)[row];
  if (const auto* reals = std::get_if<Reals>(&values)) return (*reals)[row];
  if (const auto* texts = std::get_if<Texts>(&values)) return std::string((*texts)[row]);
  const auto& vectors = std::get<Vectors>(values);
  const float* first = vectors.numbers.data() + row * vectors.width;
  return std::vector<float>(first, first + vectors.width);
}

std::optional<Values> as_numbers(const Table& table, const Table::Column& column,
                                 std::optional<char> decimal) {
  const Texts& cells = column.cells;
  if (auto integers = as_integers(cells)) return std::move(*integers);
  if (auto vectors = as_vectors(cells)) return std::move(*vectors);
  if (decimal) return as_reals(cells, *decimal);

  auto by_point = as_reals(cells, '.');
  auto by_comma = as_reals(cells, ',');
  if (!by_comma) return by_point;
  // Outside a spreadsheet's export, "1,2" is as likely a list of classes.
  const bool exported = table.delimiter == ';' || table.delimiter == '\t' || table.delimiter == '|';
  if (!by_point && exported) return by_comma;
  const char* const marks = table.points_may_group ? ",." : ",";
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].find_first_of(marks) == std::string_view::npos) continue;
    refuse(table.lines[i], shown(cells[i]), " in the column ", shown(column.name),
           " can be read in two ways; pass decimal=',' or decimal='.'");
  }
  return by_point;
}

bool holds_codes(const Texts& cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string_view cell = cells[i];
    const bool suspect = (cell.size() > 1 && cell[0] == '0') || cell.size() > 18;
    if (suspect && cell.find_first_not_of("0123456789") == cell.npos &&
        (cell[0] == '0' || !parse_integer(cell))) {
      return true;
    }
  }
  return false;
}

}  // namespace pinfeed::detail::listing
