#include "render/host/pad.h"

#include <algorithm>

namespace pinfeed::detail {
namespace {

/// The input coordinate that `at` shows, or -1 for the fill. Reflections repeat, as in NumPy.
int fold(int at, int length, PaddingMode mode) {
  if (at >= 0 && at < length) return at;
  if (mode == PaddingMode::constant) return -1;
  if (mode == PaddingMode::edge || length == 1) return std::clamp(at, 0, length - 1);
  const bool repeats_edge = mode == PaddingMode::symmetric;
  const int period = repeats_edge ? 2 * length : 2 * length - 2;
  const int phase = (at % period + period) % period;
  return phase < length ? phase : period - phase - (repeats_edge ? 1 : 0);
}

}  // namespace

void pad(const PadStep& step, ImageView in, ImageView out) {
  const Pixel fill = step.fill;
  const int left = step.padding.left;
  for (int y = 0; y < out.size.height; ++y) {
    Pixel* to = out.row(y);
    const int source_y = fold(y - step.padding.top, in.size.height, step.mode);
    if (source_y < 0) {
      std::fill_n(to, out.size.width, fill);
      continue;
    }
    const Pixel* from = in.row(source_y);
    const auto margin = [&](int begin, int end) {
      for (int x = begin; x < end; ++x) {
        const int source_x = fold(x - left, in.size.width, step.mode);
        to[x] = source_x < 0 ? fill : from[source_x];
      }
    };
    margin(0, left);
    std::copy_n(from, in.size.width, to + left);
    margin(left + in.size.width, out.size.width);
  }
}

}  // namespace pinfeed::detail
