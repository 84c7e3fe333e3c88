#include <algorithm>

#include "core/arithmetic.h"
#include "pinfeed/operators/geometry.h"
#include "pinfeed/operators/scales.h"

namespace pinfeed {

void FitBucket::outline(Outline& outline) const {
  outline.resizes();
  outline.size.reset();
  outline.needs_bucket(name);
}

void FitBucket::plan(Plan& plan, Random& draws) const {
  const Size from = plan.size();
  const Size bucket = plan.bucket().value_or(from);  // a loader without buckets is refused
  const auto covering = [](double side, double other_to, double other_from, int least) {
    return std::max(detail::round_half_even(std::min(side * other_to / other_from, 1e9)), least);
  };
  plan.resize({covering(from.height, bucket.width, from.width, bucket.height),
               covering(from.width, bucket.height, from.height, bucket.width)},
              interpolation);
  random ? RandomCrop{bucket}.plan(plan, draws) : CenterCrop{bucket}.plan(plan, draws);
}

}  // namespace pinfeed
