#include "render/effects/warp_arguments.h"

#include <algorithm>
#include <cmath>

namespace pinfeed::detail {
namespace {

/// Appends the input that each output of one axis shows. Pillow steps through the input by repeated
/// addition, and its rounding errors choose pixels.
void append_picks(std::vector<int>& arguments, double step, double origin, int length) {
  double at = origin + step * 0.5;
  for (int i = 0; i < length; ++i, at += step) {
    arguments.push_back(at < 0 || at >= length ? -1 : static_cast<int>(at));
  }
}

/// Appends one row of a matrix, rounded to `bits` fraction bits, in the form that warp_coordinate
/// reads.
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

/// For each row of the result, appends the first and the end of the columns that Pillow finds to
/// lie inside the input.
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

/// Only the rows' ratios matter, so they are scaled to the most bits that perspective_at can take.
Effect perspective_effect(const WarpStep& warp) {
  const Matrix& m = warp.matrix;
  const auto [across, down] = warp.tilt;
  const double most_below =
      1 + std::fabs(across) * warp.result.width + std::fabs(down) * warp.result.height;
  const int shift =
      std::min(39 - std::ilogb(most_below), 59 - std::ilogb(farthest(m, warp.result) + 1));
  Effect effect{kernel::EFFECT_PERSPECTIVE,
                {static_cast<int>(warp.fill), 1 << static_cast<int>(warp.interpolation)}};
  for (std::array row : {std::array{m[0], m[1], m[2]}, {m[3], m[4], m[5]}, {across, down, 1}}) {
    for (double& value : row) value = std::ldexp(value, shift - 32);
    append_row(effect.arguments, row.data(), 32);
  }
  return effect;
}

}  // namespace

Effect effect_for(const WarpStep& warp, Size input) {
  if (warp.is_perspective) return perspective_effect(warp);
  const Matrix& m = warp.matrix;
  const bool nearest = warp.interpolation == Interpolation::nearest;
  Effect effect{kernel::EFFECT_PICK, {static_cast<int>(warp.fill)}};
  if (nearest && m[1] == 0 && m[3] == 0 && warp.result == input) {
    append_picks(effect.arguments, m[0], m[2], input.width);
    append_picks(effect.arguments, m[4], m[5], input.height);
    return effect;
  }
  effect.kind = kernel::EFFECT_WARP_NEAREST + static_cast<int>(warp.interpolation);
  const int bits = nearest && farthest(m, warp.result) < 32768 ? 16 : 32;
  append_row(effect.arguments, &m[0], bits);
  append_row(effect.arguments, &m[3], bits);
  const bool has_spans = !nearest && follows_an_edge(m, input, warp.result);
  effect.arguments.push_back(has_spans ? 1 : 0);
  if (has_spans) append_spans(effect.arguments, m, input, warp.result);
  return effect;
}

}  // namespace pinfeed::detail
