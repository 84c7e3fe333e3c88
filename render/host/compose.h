#pragma once

#include "plan/steps.h"
#include "render/effects/shared.h"
#include "render/output_format.h"

namespace pinfeed::detail {

/// One sample's levels, and what its plan does to them after Normalize.
struct Layer {
  ImageView image;
  const Finish& finish;
};

/// What compose.cl does, for one sample on the host. `other` is the sample before it in the batch,
/// and is read only if `own` mixes. What the image leaves of `canvas` is zeroed.
void compose(const OutputFormat& format, const Layer& own, const Layer& other, Size canvas,
             std::byte* sample);

}  // namespace pinfeed::detail
