#pragma once

#include "plan/steps.h"

namespace pinfeed::detail {

/// The effect that samples an image of size `input` as Pillow's affine transform would.
Effect effect_for(const WarpStep& warp, Size input);

}  // namespace pinfeed::detail
