#pragma once

#include <span>

#include "render/effects/shared.h"
#include "render/host/resample.h"

namespace pinfeed::detail {

/// Runs one pass on the host: an effect of any kind, and then some pointwise steps. `in` and `out`
/// do not overlap.
void run_pass(const Effect& effect, std::span<const Step> pointwise, ImageView in, ImageView out,
              Resampler& resampler);

}  // namespace pinfeed::detail
