#pragma once

#include <string>
#include <vector>

#include "pinfeed/device.h"

namespace pinfeed::detail {

/// In CUDA's order. Empty if there is no driver.
const std::vector<DeviceInfo>& cuda_devices();
Device open_cuda(int index);
Device adopt_cuda(CUstream_st* stream, int index);
/// NVRTC's version, or empty if none is found that the driver can use.
std::string nvrtc_version();

}  // namespace pinfeed::detail
