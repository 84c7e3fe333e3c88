// What the operators that pad share.
#pragma once

#include <algorithm>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

/// Padding that is nowhere positive only crops.
inline void outline_padding(Outline& outline, Padding padding) {
  if (std::max({padding.left, padding.top, padding.right, padding.bottom}) > 0) {
    outline.pads();
  } else {
    outline.works_on(Reach::geometry);
  }
}

/// Pads up to `size`, with an odd pixel below and to the right.
inline void pad_around(Plan& plan, Size size, Fill fill) {
  const int lack_x = size.width - plan.size().width;
  const int lack_y = size.height - plan.size().height;
  plan.pad({lack_x / 2, lack_y / 2, (lack_x + 1) / 2, (lack_y + 1) / 2}, PaddingMode::constant,
           fill);
}

}  // namespace pinfeed::detail
