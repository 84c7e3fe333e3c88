#pragma once

#include <string>
#include <vector>

#include "pinfeed/device.h"

namespace pinfeed::detail {

/// In CUDA's order. Empty if there is no driver.
const std::vector<DeviceInfo>& cuda_devices();
/// Why there are none. Empty if there are.
const std::string& cuda_failure();

Device open_cuda(int index);
Device adopt_cuda(CUstream_st* stream, int index);
/// The version of the NVRTC that compiles for device `index`. Empty if none is found that can.
std::string nvrtc_version(int index);

}  // namespace pinfeed::detail
