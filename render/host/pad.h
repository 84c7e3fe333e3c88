#pragma once

#include "pinfeed/image.h"
#include "plan/steps.h"

namespace pinfeed::detail {

/// `out` has the padded size.
void pad(const PadStep& step, ImageView in, ImageView out);

}  // namespace pinfeed::detail
