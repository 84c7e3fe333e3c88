#include <algorithm>

#include "core/arithmetic.h"
#include "plan/operators/adjust.h"
#include "plan/operators/arguments.h"

namespace pinfeed {

void detail::pad_around(Plan& plan, Size size, Fill fill) {
  const int lack_x = size.width - plan.size().width;
  const int lack_y = size.height - plan.size().height;
  plan.pad({lack_x / 2, lack_y / 2, (lack_x + 1) / 2, (lack_y + 1) / 2}, PaddingMode::constant,
           fill);
}

void CenterCrop::outline(Outline& outline) const {
  outline.works_on(Reach::geometry);
  detail::require_size(size);
  outline.size = size;
}

void CenterCrop::plan(Plan& plan, Random& /*random*/) const {
  const Size from = plan.size();
  const int width = std::min(from.width, size.width);
  const int height = std::min(from.height, size.height);
  plan.crop({detail::round_half_even((from.width - width) / 2.0),
             detail::round_half_even((from.height - height) / 2.0), width, height});
  detail::pad_around(plan, size, 0);
}

}  // namespace pinfeed
