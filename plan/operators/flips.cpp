#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

/// A flip joins the geometry before it, or else the effects. It may follow Normalize.
void outline_flip(Outline& outline, double p) {
  detail::require_probability(p);
  Reach& reach = detail::full(outline).reach;
  reach = reach == Reach::pixel || reach == Reach::image ? Reach::image : Reach::geometry;
}

}  // namespace

void RandomHorizontalFlip::outline(Outline& outline) const { outline_flip(outline, p); }

void RandomHorizontalFlip::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.flip_horizontally();
}

void RandomVerticalFlip::outline(Outline& outline) const { outline_flip(outline, p); }

void RandomVerticalFlip::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.flip_vertically();
}

}  // namespace pinfeed
