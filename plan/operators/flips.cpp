#include "pinfeed/operators/geometry.h"
#include "plan/operators/arguments.h"

namespace pinfeed {

void RandomHorizontalFlip::outline(Outline& outline) const {
  detail::require_probability(p);
  outline.flips();
}

void RandomHorizontalFlip::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.flip_horizontally();
}

void RandomVerticalFlip::outline(Outline& outline) const {
  detail::require_probability(p);
  outline.flips();
}

void RandomVerticalFlip::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.flip_vertically();
}

}  // namespace pinfeed
