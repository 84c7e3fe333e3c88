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
/// False for a wrapped buffer whose flags forbid kernels that access.
bool is_open_to_kernels(const Memory& memory, Access access);

}  // namespace pinfeed::detail
