#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace pinfeed::detail::listing {

/// The words true and false, in any case, give 1 and 0.
std::optional<std::int64_t> parse_integer(std::string_view cell);
/// With '.' as `decimal`, commas may group thousands, and the other way round.
std::optional<double> parse_real(std::string_view cell, char decimal);
/// Appends the numbers of "[1, 2]" or "[1. 2.]", or returns false.
bool parse_vector(std::string_view cell, std::vector<float>& into);
/// Whether the cell is blank, or one of the usual ways to write that a number is missing.
bool is_missing(std::string_view cell);
/// Whether people would take the cell for one or more numbers, as they do "12 %" or "1 4".
bool resembles_number(std::string_view cell);

}  // namespace pinfeed::detail::listing
