// A program that brings its own OpenCL context, queue and buffers.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/opencl.h"
#include "tests/support/throws.h"

namespace pinfeed::test::adoption {
namespace {

class OwnContext : public testing::Test {
 protected:
  void SetUp() override {
    if (std::ranges::count(devices(), DeviceKind::opencl, &DeviceInfo::kind) == 0) {
      GTEST_SKIP() << "there is no OpenCL device";
    }
    ASSERT_EQ(clGetCommandQueueInfo(Device::open("opencl").opencl_queue(), CL_QUEUE_DEVICE,
                                    sizeof(cl_device_id), &hardware, nullptr),
              CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &hardware, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, hardware, 0, nullptr);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 100, nullptr, nullptr);
    ASSERT_TRUE(context != nullptr && queue != nullptr && buffer != nullptr);
    device = Device::adopt(queue);
  }
  void TearDown() override { release(); }

  void release() {
    if (buffer != nullptr) clReleaseMemObject(std::exchange(buffer, nullptr));
    if (queue != nullptr) clReleaseCommandQueue(std::exchange(queue, nullptr));
    if (context != nullptr) clReleaseContext(std::exchange(context, nullptr));
  }

  Bytes read(cl_mem from, std::size_t size) const {
    Bytes bytes(size);
    EXPECT_EQ(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr),
              CL_SUCCESS);
    return bytes;
  }

  cl_device_id hardware = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_mem buffer = nullptr;
  Device device;
};

TEST_F(OwnContext, ALoaderDeliversIntoItByEveryTransfer) {
  EXPECT_EQ(device.opencl_context(), context);
  EXPECT_EQ(device.opencl_queue(), queue);
  const auto source = noise_source(10);
  const Graph graph{RandomResizedCrop{16}};
  for (const Transfer transfer : device.info().transfers) {
    LoaderOptions options{.batch_size = 4, .dtype = DType::float16};
    Loader on_host(source, graph, options);
    options.device = device;
    options.transfer = transfer;
    Loader adopted(source, graph, options);

    std::vector<Bytes> expected, actual;
    for (const Batch& batch : on_host) expected.push_back(values(batch["image"]));
    for (const Batch& batch : adopted) {
      actual.push_back(read(batch["image"].cl_buffer(), batch["image"].spec().bytes()));
    }
    EXPECT_EQ(actual.size(), 3U);
    EXPECT_EQ(actual, expected) << name_of(transfer);
  }
}

TEST_F(OwnContext, AQueueThatIsNullOrOutOfOrderIsRefused) {
  EXPECT_TRUE(throws<std::invalid_argument>("null", [] { Device::adopt(cl_command_queue{}); }));
  cl_command_queue loose =
      clCreateCommandQueue(context, hardware, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
  if (loose == nullptr) GTEST_SKIP() << "the device has no out-of-order queues";
  EXPECT_TRUE(throws<std::invalid_argument>("in-order", [&] { Device::adopt(loose); }));
  clReleaseCommandQueue(loose);
}

TEST_F(OwnContext, AWrappedBufferIsUsedInPlaceAndItsTailIsLeftAlone) {
  queue_fill(device, buffer, 100, 1);
  const Tensor tensor = Tensor::wrap(device, buffer, {{60}, DType::uint8});
  EXPECT_EQ(tensor.cl_buffer(), buffer);
  EXPECT_EQ(values(tensor), Bytes(60, 1));

  std::ranges::fill(tensor.map(Access::write).bytes(), std::byte{2});
  Bytes expected(60, 2);
  expected.resize(100, 1);
  EXPECT_EQ(read(buffer, 100), expected);
}

// Most drivers let a kernel break the flags, but Oclgrind reports it.
TEST_F(OwnContext, AWrappedBufferThatKernelsMayOnlyReadOrWriteIsCopiedBothWays) {
  const TensorSpec spec{{5}, DType::uint8};
  for (const cl_mem_flags flags : {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY}) {
    cl_mem limited = clCreateBuffer(context, flags, 5, nullptr, nullptr);
    const Tensor wrapped = Tensor::wrap(device, limited, spec);
    clReleaseMemObject(limited);
    const Tensor from(device, spec), to(device, spec);
    std::ranges::fill(from.host_as<std::uint8_t>(Access::write), 7);
    from.copy_to(wrapped);
    wrapped.copy_to(to);
    EXPECT_EQ(values(to), Bytes(5, 7));
  }
}

TEST_F(OwnContext, AWrappedBufferThatTheHostMayOnlyWriteIsMappedForThat) {
  cl_mem limited = clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, 5, nullptr, nullptr);
  const Tensor wrapped = Tensor::wrap(device, limited, {{5}, DType::uint8});
  clReleaseMemObject(limited);
  std::ranges::fill(wrapped.map(Access::write).bytes(), std::byte{7});
  const Tensor seen(device, wrapped.spec());
  wrapped.copy_to(seen);
  EXPECT_EQ(values(seen), Bytes(5, 7));
}

TEST_F(OwnContext, AnImageIsNotTakenForABuffer) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = shape.image_height = 4;
  cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr);
  if (image == nullptr) GTEST_SKIP() << "the device has no images";
  EXPECT_TRUE(throws<std::invalid_argument>("not a buffer", [&] {
    Tensor::wrap(device, image, {{1}, DType::uint8});
  }));
  clReleaseMemObject(image);
}

TEST_F(OwnContext, WhatIsAdoptedOrWrappedOutlivesTheCallersReferences) {
  queue_fill(device, buffer, 100, 5);
  const Tensor tensor = Tensor::wrap(device, buffer, {{100}, DType::uint8});
  release();
  device = {};
  EXPECT_EQ(values(tensor), Bytes(100, 5));
}

TEST_F(OwnContext, ABufferThatCannotHoldTheTensorIsRefused) {
  const auto refuses = [](const char* words, const Device& on, cl_mem memory, std::int64_t size) {
    return throws<std::invalid_argument>(words, [&] {
      Tensor::wrap(on, memory, {{size}, DType::uint8});
    });
  };
  EXPECT_TRUE(refuses("has 100 bytes, and the tensor needs 101", device, buffer, 101));
  EXPECT_TRUE(refuses("another context", Device::open("opencl"), buffer, 1));
  EXPECT_TRUE(refuses("null", device, nullptr, 1));
}

}  // namespace
}  // namespace pinfeed::test::adoption
