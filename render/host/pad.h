#pragma once

#include "pinfeed/image.h"
#include "plan/steps.h"

namespace pinfeed::detail {

/// Copies `in` to `out`, which has the padded size, and fills the margins.
void pad(const PadStep& step, ImageView in, ImageView out);

}  // namespace pinfeed::detail
