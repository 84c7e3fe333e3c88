// Checks of arguments, which operators make of theirs and a Plan of its own. Each throws
// std::invalid_argument, and is written so that NaN fails.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <stdexcept>
#include <string_view>

#include "core/text.h"
#include "pinfeed/plan.h"

namespace pinfeed::detail {

inline void require_within(std::string_view name, double value, double low, double high) {
  if (!(value >= low && value <= high)) {
    throw std::invalid_argument(
        text(name, " must be from ", low, " to ", std::setprecision(10), high, ", not ", value));
  }
}

inline void require_probability(double p) { require_within("p", p, 0, 1); }

inline void require_size(Size size) {
  for (const int side : {size.height, size.width}) require_within("size", side, 1, Plan::max_side);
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
    require_within("padding", side, -Plan::max_side, Plan::max_side);
  }
}

inline void require_channels(std::string_view name, int count) {
  if (count != 1 && count != 3) {
    throw std::invalid_argument(text(name, " must be 1 or 3, not ", count));
  }
}

/// For a number that was cast to an enum whose last value is `last`.
template <class Enum>
void require_choice(std::string_view name, Enum value, Enum last) {
  require_within(name, static_cast<int>(value), 0, static_cast<int>(last));
}

inline void require_warp_filter(Interpolation interpolation) {
  if (interpolation >= Interpolation::nearest && interpolation <= Interpolation::bicubic) return;
  throw std::invalid_argument("interpolation must be nearest, bilinear or bicubic for a warp");
}

constexpr double kMaxBlurRadius = 256;

inline void require_blur_kernel(std::string_view name, Size kernel) {
  for (const int side : {kernel.height, kernel.width}) {
    require_within(name, side, 1, 1023);
    if (side % 2 == 0) throw std::invalid_argument(text(name, " must be odd, not ", side));
  }
}

/// Nothing if the image is large enough for a Gaussian blur to reflect its edges.
inline std::optional<std::string> why_too_small(Size image, Size kernel) {
  if (image.width > kernel.width / 2 && image.height > kernel.height / 2) return {};
  return text("the image is ", describe(image), ", too small for a GaussianBlur kernel ",
              describe(kernel));
}

/// torchvision draws in float32, and so rounds a value that is given as a range of one.
inline double draw(Range range, Random& random) {
  return static_cast<float>(random.uniform(range.low, range.high));
}

}  // namespace pinfeed::detail
