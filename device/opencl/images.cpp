// OpenCL's image objects, within what version 1.2 guarantees.
#include <array>
#include <utility>

#include "core/text.h"
#include "device/opencl/opencl.h"
#include "device/opencl/platforms.h"

namespace pinfeed::detail {
namespace {

constexpr std::array<std::size_t, 3> kImageOrigin{0, 0, 0};

std::array<std::size_t, 3> image_region(Size size) {
  return {static_cast<std::size_t>(size.width), static_cast<std::size_t>(size.height), 1};
}

cl_channel_type channel_type_of(DType dtype) {
  switch (dtype) {
    case DType::uint8:
      return CL_UNORM_INT8;
    case DType::float16:
      return CL_HALF_FLOAT;
    case DType::float32:
      return CL_FLOAT;
    case DType::int32:
      return CL_SIGNED_INT32;
    default:
      throw std::logic_error(text("no image has channels of ", name_of(dtype)));
  }
}

class OpenClImage : public Memory {
 public:
  OpenClImage(const cl::Context& context, Size size, DType dtype)
      : Memory(MemoryKind::device, size.area() * kImageChannels * size_of(dtype)) {
    const cl_image_format format{CL_RGBA, channel_type_of(dtype)};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = size.width;
    shape.image_height = size.height;
    cl_int status = CL_SUCCESS;
    image_ = cl::Memory(
        clCreateImage(context(), CL_MEM_READ_WRITE, &format, &shape, nullptr, &status), false);
    if (status == CL_IMAGE_FORMAT_NOT_SUPPORTED) {
      throw DeviceError(text("the device's driver has no RGBA images of ", name_of(dtype),
                             ": use another dtype"));
    }
    check_allocation(status, "clCreateImage");
  }
  void* handle() const override { return image_(); }

 private:
  cl::Memory image_;
};

}  // namespace

void require_image_support(const Device& device, Size size) {
  const DeviceInfo& info = device.info();
  if (info.kind != DeviceKind::opencl) {
    throw DeviceError(text(info.id,
                           " has no image objects, which are OpenCL's: make the pool on "
                           "an 'opencl' device"));
  }
  const auto hardware = cl::CommandQueue(device.opencl_queue(), true).getInfo<CL_QUEUE_DEVICE>();
  if (hardware.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_FALSE) {
    throw DeviceError(
        text(info.id, " (", info.name, ") has no image objects: read the tensor's buffer instead"));
  }
  const std::size_t height = hardware.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>();
  const std::size_t width = hardware.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>();
  if (std::cmp_greater(size.height, height) || std::cmp_greater(size.width, width)) {
    throw DeviceError(text("an image on ", info.id, " (", info.name, ") is at most ", height,
                           " high and ", width, " wide, and cannot be ", describe(size)));
  }
}

std::unique_ptr<Memory> create_image(const cl::CommandQueue& queue, Size size, DType dtype) {
  auto image = std::make_unique<OpenClImage>(queue.getInfo<CL_QUEUE_CONTEXT>(), size, dtype);
  // As with a buffer, a first use makes the driver allocate, so that a full device shows here.
  const std::array<cl_uint, kImageChannels> texel{};
  check_allocation(
      clEnqueueWriteImage(queue(), cl_mem_of(*image), CL_TRUE, kImageOrigin.data(),
                          image_region(1).data(), 0, 0, texel.data(), 0, nullptr, nullptr),
      "clEnqueueWriteImage");
  check_allocation(queue.finish(), "clFinish");
  return image;
}

void copy_buffer_to_image(const Device& queue, const Memory& buffer, Memory& image, Size size) {
  check_opencl(clEnqueueCopyBufferToImage(queue.opencl_queue(), cl_mem_of(buffer), cl_mem_of(image),
                                          0, kImageOrigin.data(), image_region(size).data(), 0,
                                          nullptr, nullptr),
               "clEnqueueCopyBufferToImage");
}

void copy_image_to_buffer(const Device& queue, const Memory& image, Memory& buffer, Size size) {
  check_opencl(clEnqueueCopyImageToBuffer(queue.opencl_queue(), cl_mem_of(image), cl_mem_of(buffer),
                                          kImageOrigin.data(), image_region(size).data(), 0, 0,
                                          nullptr, nullptr),
               "clEnqueueCopyImageToBuffer");
}

}  // namespace pinfeed::detail
