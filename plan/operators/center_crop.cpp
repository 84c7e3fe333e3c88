#include <algorithm>

#include "core/arithmetic.h"
#include "pinfeed/operators/geometry.h"
#include "plan/operators/arguments.h"
#include "plan/operators/padding.h"

namespace pinfeed {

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
