#include "pinfeed/operators/lambda.h"

#include <stdexcept>

namespace pinfeed {

void Lambda::outline(Outline& outline) const {
  outline.works_on(Reach::host);
  if (!function) throw std::invalid_argument("the function is empty");
}

void Lambda::plan(Plan& plan, Random& random) const { plan.call(function, Random{random.bits()}); }

}  // namespace pinfeed
