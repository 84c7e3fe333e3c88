#pragma once

#include "pinfeed/device.h"

namespace pinfeed::detail {

/// The back end for no device: aligned memory, streams that work at once, and no kernels.
const Device& host_device();

}  // namespace pinfeed::detail
