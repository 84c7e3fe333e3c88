#pragma once

#include <span>

#include "plan/steps.h"
#include "render/effects/shared.h"
#include "render/host/resample.h"

namespace pinfeed::detail {

/// How many of `steps`, of which the first is an Effect, make one pass.
std::size_t pass_length(std::span<const Step> steps);

/// Runs one pass on the host. `in` and `out` do not overlap.
void run_pass(std::span<const Step> pass, ImageView in, ImageView out, Resampler& resampler);

}  // namespace pinfeed::detail
