#pragma once

#include "plan/steps.h"

namespace pinfeed::detail {

/// What a plan does, for an image whose sides are `scale` times longer: crops, sizes, padding,
/// warps and erased rectangles grow with it. Filters keep their radius.
struct EnlargedPlan {
  /// Throws SampleError if a side would be too long.
  EnlargedPlan(std::vector<Step> own_steps, Finish own_finish, int scale);

  Size size() const { return steps.back().output(); }

  std::vector<Step> steps;
  Finish finish;
};

}  // namespace pinfeed::detail
