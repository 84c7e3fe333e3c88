// Checks that operators share. Each throws std::invalid_argument, and is written so that NaN fails.
#pragma once

#include <cmath>
#include <stdexcept>
#include <string_view>

#include "augment/steps.h"
#include "core/text.h"
#include "pinfeed/operators/geometry.h"

namespace pinfeed::detail {

inline void require_within(std::string_view name, double value, double low, double high) {
  if (!(value >= low && value <= high)) {
    throw std::invalid_argument(
        text(name, " must be from ", low, " to ", std::llround(high), ", not ", value));
  }
}

inline void require_probability(double p) { require_within("p", p, 0, 1); }

inline void require_size(Size size) {
  for (const int side : {size.height, size.width}) require_within("size", side, 1, kMaxSide);
}

inline void require_range(std::string_view name, Range range) {
  if (!(range.low >= 0 && range.low <= range.high && range.high > 0 && std::isfinite(range.high))) {
    throw std::invalid_argument(text(name, " must be (low, high) with 0 <= low <= high, not (",
                                     range.low, ", ", range.high, ")"));
  }
}

}  // namespace pinfeed::detail
