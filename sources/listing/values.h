#pragma once

#include "sources/listing/table.h"

namespace pinfeed::detail::listing {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;
struct Vectors {
  std::size_t width = 0;
  std::vector<float> numbers;
};
/// A column with one type.
using Values = std::variant<Integers, Reals, Texts, Vectors>;

Value value_at(const Values& values, std::size_t row);

/// The column as integers, reals or vectors, if every cell is one. A missing number among others is
/// NaN.
std::optional<Values> as_numbers(const Table& table, const Table::Column& column,
                                 std::optional<char> decimal);

/// Whether any cell has digits that a number would lose: leading zeros, or too many for int64.
bool holds_codes(const Texts& cells);

}  // namespace pinfeed::detail::listing
