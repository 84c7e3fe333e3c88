#pragma once

#include "augment/steps.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

/// `out` has the padded size.
void pad(const PadStep& step, ImageView in, ImageView out);

}  // namespace pinfeed::detail
