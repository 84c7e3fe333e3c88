#pragma once

#include <memory>
#include <vector>

#include "device/backend.h"

namespace pinfeed::detail {

/// GPUs first. Empty if there is no driver.
const std::vector<DeviceInfo>& opencl_devices();
Device open_opencl(int index);
Device adopt_opencl(cl_command_queue queue);
/// Retains a buffer of `device`'s context.
std::unique_ptr<Memory> wrap_opencl(const Device& device, cl_mem buffer);

}  // namespace pinfeed::detail
