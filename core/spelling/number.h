#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace pinfeed::detail {

/// Empty unless all of `word` is a number that fits. An integer's base may follow.
template <class Number = double, class... Base>
std::optional<Number> spelled_number(std::string_view word, Base... base) {
  Number value = 0;
  const auto [stop, error] = std::from_chars(word.begin(), word.end(), value, base...);
  if (error != std::errc() || stop != word.end()) return {};
  return value;
}

}  // namespace pinfeed::detail
