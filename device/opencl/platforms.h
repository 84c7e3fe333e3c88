#pragma once

// Only OpenCL 1.2 is required; later features are used where a device offers them.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110  // the 2023.02 bindings do not compile with 120
#include <CL/opencl.hpp>

#include <vector>

#include "pinfeed/device.h"

namespace pinfeed::detail {

/// In the order of opencl_devices().
const std::vector<cl::Device>& opencl_handles();
DeviceInfo describe(const cl::Device& device, int index);
/// Throws DeviceError, naming the call, unless `status` is CL_SUCCESS.
void check_opencl(cl_int status, const char* call);

}  // namespace pinfeed::detail
