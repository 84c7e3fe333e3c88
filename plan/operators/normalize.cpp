#include "pinfeed/operators/normalize.h"

namespace pinfeed {

void Normalize::outline(Outline& outline) const { outline.normalizes(mean, std); }

void Normalize::plan(Plan& plan, Random& /*random*/) const { plan.normalize(); }

}  // namespace pinfeed
