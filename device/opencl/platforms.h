#pragma once

// Only OpenCL 1.2 is required; later features are used where a device offers them.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110  // the 2023.02 bindings do not compile with 120
#include <CL/opencl.hpp>

#include <memory>
#include <vector>

#include "device/backend.h"

namespace pinfeed::detail {

/// In the order of opencl_devices().
const std::vector<cl::Device>& opencl_handles();
DeviceInfo describe(const cl::Device& device, int index);
/// Throws DeviceError, naming the call, unless `status` is CL_SUCCESS.
void check_opencl(cl_int status, const char* call);
/// The same for a call that allocates, where CL_OUT_OF_RESOURCES is how some drivers say that the
/// memory is full. From other calls it is how they report a fault.
void check_allocation(cl_int status, const char* call);

inline cl_mem cl_mem_of(const Memory& memory) { return static_cast<cl_mem>(memory.handle()); }
/// An image object of `queue`'s context. It waits for that queue.
std::unique_ptr<Memory> create_image(const cl::CommandQueue& queue, Size size, DType dtype);

/// Why the device cannot run the kernels. Empty if it can.
std::string why_unusable(const cl::Device& device);

}  // namespace pinfeed::detail
