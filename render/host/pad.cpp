#include "render/host/pad.h"

#include <algorithm>

#include "render/effects/shared.h"

namespace pinfeed::detail {

void pad(const PadStep& step, ImageView in, ImageView out) {
  const Pixel fill = step.fill;
  const int mode = static_cast<int>(step.mode);
  const int left = step.padding.left;
  for (int y = 0; y < out.size.height; ++y) {
    Pixel* to = out.row(y);
    const int source_y = kernel::fold(y - step.padding.top, in.size.height, mode);
    if (source_y < 0) {
      std::fill_n(to, out.size.width, fill);
      continue;
    }
    const Pixel* from = in.row(source_y);
    const auto margin = [&](int begin, int end) {
      for (int x = begin; x < end; ++x) {
        const int source_x = kernel::fold(x - left, in.size.width, mode);
        to[x] = source_x < 0 ? fill : from[source_x];
      }
    };
    margin(0, left);
    std::copy_n(from, in.size.width, to + left);
    margin(left + in.size.width, out.size.width);
  }
}

}  // namespace pinfeed::detail
