// Plan::warp: from a matrix to the effect that samples it as Pillow would.
#include <algorithm>
#include <cmath>

#include "augment/plan.h"

namespace pinfeed {
namespace {

using detail::Matrix;

/// The largest coordinate that any corner of the result shows; NaN counts as too large.
double farthest(const Matrix& m, Size size) {
  double most = 0;
  for (const int x : {0, size.width}) {
    for (const int y : {0, size.height}) {
      for (const double at : {x * m[0] + y * m[1] + m[2], x * m[3] + y * m[4] + m[5]}) {
        most = std::isnan(at) ? HUGE_VAL : std::max(most, std::fabs(at));
      }
    }
  }
  return most;
}

/// Pillow adds up the steps, and where that rounds shows.
void append_picks(std::vector<int>& arguments, double step, double origin, int length) {
  double at = origin + step * 0.5;
  for (int i = 0; i < length; ++i, at += step) {
    arguments.push_back(at < 0 || at >= length ? -1 : static_cast<int>(at));
  }
}

/// With `bits` fraction bits, in the form that warp_coordinate reads.
void append_row(std::vector<int>& arguments, const double* row, int bits) {
  for (const double value : {row[0], row[1], row[2] + row[0] * 0.5 + row[1] * 0.5}) {
    const auto fixed = static_cast<std::int64_t>(std::floor(std::ldexp(value, bits) + 0.5))
                       << (32 - bits);
    arguments.push_back(static_cast<int>(fixed >> 32));
    arguments.push_back(static_cast<int>(fixed));
  }
}

}  // namespace

void Plan::warp(const Matrix& m, Size size, Interpolation interpolation, Fill fill) {
  detail::FullPlan::on_levels(*this).append_warp(m, size, interpolation, fill);
}

void detail::FullPlan::append_warp(const Matrix& m, Size result, Interpolation interpolation,
                                   Fill fill) {
  check_size(result);
  if (result == size_ && m == Matrix{1, 0, 0, 0, 1, 0}) return;
  const bool nearest = interpolation == Interpolation::nearest;
  const double reach = farthest(m, result);
  // Past this the image is a speck in the result, and fixed point would overflow.
  const Matrix used = reach < 0x1p29 ? m : Matrix{0, 0, -1, 0, 0, -1};
  Effect effect{kernel::EFFECT_PICK, {static_cast<int>(pixel_of(fill))}};
  if (nearest && used[1] == 0 && used[3] == 0 && result == size_) {
    append_picks(effect.arguments, used[0], used[2], result.width);
    append_picks(effect.arguments, used[4], used[5], result.height);
  } else {
    effect.kind = kernel::EFFECT_WARP_NEAREST + static_cast<int>(interpolation);
    const int bits = nearest && reach < 32768 ? 16 : 32;
    append_row(effect.arguments, &used[0], bits);
    append_row(effect.arguments, &used[3], bits);
  }
  if (result != size_) effect.new_size = result;
  append({std::move(effect)});
  if (reach < 0x1p29) map_through(m);
  size_ = result;
}

}  // namespace pinfeed
