// Plan::warp: from a matrix to the effect that samples it as Pillow would.
#include <algorithm>
#include <cmath>

#include "plan/plan.h"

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

/// Whether a whole row or column of the result shows an edge of the input, as under a quarter turn
/// or a round scale. The last bit of a double then decides between a pixel and the fill.
bool follows_an_edge(const Matrix& m, Size input, Size result) {
  constexpr double kNear = 1e-6;
  const auto meets = [](double step, double origin, int outputs, int length) {
    return std::ranges::any_of(std::array{0, length}, [&](int edge) {
      const double at = (edge - origin) / step - 0.5;
      return at > -1 && at < outputs && std::fabs(at - std::nearbyint(at)) < kNear;
    });
  };
  const auto follows = [&](const double* row, int length) {
    return (std::fabs(row[1]) < kNear && meets(row[0], row[2], result.width, length)) ||
           (std::fabs(row[0]) < kNear && meets(row[1], row[2], result.height, length));
  };
  return follows(&m[0], input.width) || follows(&m[3], input.height);
}

/// For each row of the result, the columns from which and up to which Pillow finds it inside.
void append_spans(std::vector<int>& arguments, const Matrix& m, Size input, Size result) {
  for (int y = 0; y < result.height; ++y) {
    int first = 0;
    int end = result.width;
    for (const auto& axis : {std::pair(&m[0], input.width), std::pair(&m[3], input.height)}) {
      const double* row = axis.first;
      const auto crossing = [&](int edge) {
        int low = 0;
        for (int high = result.width; low < high;) {
          const int x = (low + high) / 2;
          const bool is_below = row[0] * (x + 0.5) + row[1] * (y + 0.5) + row[2] < edge;
          if (is_below == (row[0] >= 0)) {
            low = x + 1;
          } else {
            high = x;
          }
        }
        return low;
      };
      first = std::max(first, crossing(row[0] >= 0 ? 0 : axis.second));
      end = std::min(end, crossing(row[0] >= 0 ? axis.second : 0));
    }
    arguments.insert(arguments.end(), {first, end});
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
    const bool has_spans = !nearest && follows_an_edge(used, size_, result);
    effect.arguments.push_back(has_spans ? 1 : 0);
    if (has_spans) append_spans(effect.arguments, used, size_, result);
  }
  if (result != size_) effect.new_size = result;
  append({std::move(effect)});
  if (reach < 0x1p29) map_through(m);
  size_ = result;
}

}  // namespace pinfeed
