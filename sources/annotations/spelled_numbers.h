#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/spelling/number.h"

namespace pinfeed::detail {

/// Parses a whole number, which may be written as "7", "007" or "7.0".
inline std::optional<std::int64_t> spelled_whole_number(std::string_view word) {
  if (const auto whole = spelled_number<std::int64_t>(word)) return whole;
  const std::optional<double> real = spelled_number(word);
  // Without a point, "12e3" is more likely a hash than a float.
  if (!real || word.find('.') == word.npos) return {};
  if (std::abs(*real) > 0x1p53 || *real != std::floor(*real)) return {};
  return static_cast<std::int64_t>(*real);
}

}  // namespace pinfeed::detail
