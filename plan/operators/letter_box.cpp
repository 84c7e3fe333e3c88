#include <algorithm>

#include "core/arithmetic.h"
#include "pinfeed/operators/scales.h"
#include "plan/operators/arguments.h"
#include "plan/operators/padding.h"

namespace pinfeed {

void LetterBox::outline(Outline& outline) const {
  outline.resizes();
  outline.pads();
  detail::require_size(size);
  detail::require_fill(fill);
  outline.size = size;
}

void LetterBox::plan(Plan& plan, Random& /*random*/) const {
  const Size from = plan.size();
  // One division of whole numbers, so that a half is exactly a half.
  const auto fitted = [](double side, double other_to, double other_from, int most) {
    return std::max(detail::round_half_even(std::min<double>(side * other_to / other_from, most)),
                    1);
  };
  plan.resize({fitted(from.height, size.width, from.width, size.height),
               fitted(from.width, size.height, from.height, size.width)},
              Interpolation::bilinear);
  detail::pad_around(plan, size, fill);
}

}  // namespace pinfeed
