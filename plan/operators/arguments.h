// Checks that operators share. Each throws std::invalid_argument, and is written so that NaN fails.
#pragma once

#include <cmath>
#include <iomanip>
#include <stdexcept>
#include <string_view>

#include "core/text.h"
#include "pinfeed/operators/geometry.h"
#include "plan/outline.h"
#include "plan/plan.h"

namespace pinfeed::detail {

inline void require_within(std::string_view name, double value, double low, double high) {
  if (!(value >= low && value <= high)) {
    throw std::invalid_argument(
        text(name, " must be from ", low, " to ", std::setprecision(10), high, ", not ", value));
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

inline void require_range(std::string_view name, Range range, double least, double most) {
  if (!(range.low >= least && range.low <= range.high && range.high <= most)) {
    throw std::invalid_argument(text(name, " must be (low, high) with ", least,
                                     " <= low <= high <= ", most, ", not (", range.low, ", ",
                                     range.high, ")"));
  }
}

/// Of brightness and its like. Past it a level could overflow an int.
constexpr double kMaxFactor = 1e6;

inline void require_level(std::string_view name, double value, double most = 255) {
  if (!(value == 0 || (value >= 1 && value <= most))) {
    throw std::invalid_argument(text(name, " is on the 0-255 scale, and ", value, " is not"));
  }
}

inline void require_fill(Fill fill) {
  for (const int level : fill.levels) require_within("fill", level, 0, 255);
}

inline void require_padding(Padding padding) {
  for (const int side : {padding.left, padding.top, padding.right, padding.bottom}) {
    require_within("padding", side, -kMaxSide, kMaxSide);
  }
}

inline void outline_padding(Outline& outline, Padding padding) {
  outline.works_on(Reach::geometry);
  if (std::max({padding.left, padding.top, padding.right, padding.bottom}) > 0) {
    ++full(outline).reshapes;
  }
}

/// A warp reads other pixels as a filter does, but only moves them.
inline void outline_warp(Outline& outline) {
  const bool changes_colors = full(outline).changes_colors;
  outline.works_on(Reach::image);
  full(outline).changes_colors = changes_colors;
}

/// torchvision draws in float32, and so rounds a value that is given as a range of one.
inline double draw(Range range, Random& random) {
  return static_cast<float>(random.uniform(range.low, range.high));
}

}  // namespace pinfeed::detail
