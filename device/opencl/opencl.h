#pragma once

#include <vector>

#include "pinfeed/device.h"

namespace pinfeed::detail {

/// GPUs first. Empty if there is no driver.
const std::vector<DeviceInfo>& opencl_devices();
Device open_opencl(int index);

}  // namespace pinfeed::detail
