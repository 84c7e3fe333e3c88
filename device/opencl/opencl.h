#pragma once

#include <memory>
#include <vector>

#include "device/backend.h"

namespace pinfeed::detail {

/// GPUs first. Empty if there is no driver.
const std::vector<DeviceInfo>& opencl_devices();
/// Why there is no device, and the remedy. Empty if there is one.
std::string opencl_failure();
Device open_opencl(int index);
Device adopt_opencl(cl_command_queue queue);
/// Retains a buffer of `device`'s context.
std::unique_ptr<Memory> wrap_opencl(const Device& device, cl_mem buffer);
/// False for a wrapped buffer whose flags forbid kernels that access.
bool is_open_to_kernels(const Memory& memory, Access access);

/// Throws DeviceError unless `device` can have an image object of that size.
void require_image_support(const Device& device, Size size);
/// These queue a copy between the top left `size` of an image and packed texels in a buffer.
void copy_buffer_to_image(const Device& queue, const Memory& buffer, Memory& image, Size size);
void copy_image_to_buffer(const Device& queue, const Memory& image, Memory& buffer, Size size);

}  // namespace pinfeed::detail
