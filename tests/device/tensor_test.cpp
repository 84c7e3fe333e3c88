#include "pinfeed/tensor.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>
#include <optional>
#include <stdexcept>

#include "pinfeed/error.h"
#include "tests/support/devices.h"
#include "tests/support/failing_device.h"
#include "tests/support/memory_source.h"
#include "tests/support/opencl.h"

namespace pinfeed::test {
namespace {

constexpr std::size_t tensor_bytes = 4096;

TEST(TensorSpec, StridesFollowTheLayout) {
  const Shape shape{2, 3, 4, 5};
  EXPECT_EQ((TensorSpec{shape, DType::float16, Layout::nchw}.strides()), (Shape{60, 20, 5, 1}));
  EXPECT_EQ((TensorSpec{shape, DType::float16, Layout::nhwc}.strides()), (Shape{60, 20, 5, 1}));
  EXPECT_EQ((TensorSpec{shape, DType::float16, Layout::channels_last}.strides()),
            (Shape{60, 1, 15, 3}));
  EXPECT_EQ((TensorSpec{shape, DType::float16}.bytes()), 240U);
}

TEST(TensorSpec, ANegativeExtentIsRefused) {
  EXPECT_THROW(Tensor(Device(), {{2, -1}}), std::invalid_argument);
}

void fill_host(const Tensor& tensor, int value) {
  std::memset(tensor.host(Access::write).data(), value, tensor_bytes);
}

class Tensors : public OnRoute {
 protected:
  BufferPool pool{device};
  std::optional<Tensor> tensor{std::in_place, pool, TensorSpec{{tensor_bytes}, DType::uint8}};
};
INSTANTIATE_TEST_SUITE_P(, Tensors, testing::ValuesIn(best_routes()), route_name);

TEST_P(Tensors, CopiesShareOneBufferUntilTheLastIsGone) {
  std::optional<Tensor> copy = tensor;
  fill_host(*tensor, 3);
  tensor.reset();
  EXPECT_EQ(values(*copy), Bytes(tensor_bytes, 3));
  EXPECT_EQ(pool.usage().idle_bytes, 0U);
  copy.reset();
  EXPECT_GE(pool.usage().idle_bytes, tensor_bytes);
}

TEST_P(Tensors, AMirrorKeepsItsValuesAfterTheBufferIsReused) {
  fill_host(*tensor, 4);
  const Tensor mirror = tensor->mirror();
  tensor.reset();
  EXPECT_TRUE(mirror.device().is_host());
  if (!device.is_host()) {
    EXPECT_EQ(pool.usage().lasting_bytes, 0U);
  }
  fill_host(Tensor(pool, {{tensor_bytes}, DType::uint8}), 5);
  EXPECT_EQ(values(mirror), Bytes(tensor_bytes, 4));
}

TEST_P(Tensors, OnlyOpenClHasAClBuffer) {
  if (on_opencl()) {
    EXPECT_EQ(tensor->cl_buffer(), tensor->handle());
  } else {
    EXPECT_THROW(tensor->cl_buffer(), std::logic_error);
  }
}

TEST_P(Tensors, AMappingNeverShowsALockedHostSideThatLags) {
  if (device.is_host()) return;  // it has one side
  fill_host(*tensor, 1);
  tensor->lock(Side::host);
  const Tensor newer(pool, tensor->spec());
  fill_host(newer, 2);
  newer.copy_to(*tensor);
  if (on_opencl()) {
    EXPECT_EQ(tensor->map(Access::read).bytes()[0], std::byte{2});
  } else {
    EXPECT_THROW(tensor->map(Access::read), std::logic_error);
  }
  tensor->unlock(Side::host);
  EXPECT_EQ(tensor->map(Access::read).bytes()[0], std::byte{2});
}

class Sides : public Tensors {
 protected:
  void SetUp() override {
    if (!on_opencl()) GTEST_SKIP() << "this test reaches the device's side through OpenCL";
  }
  void fill_device(std::uint8_t value) {
    queue_fill(device, tensor->handle(Access::write), tensor_bytes, value);
  }
  Bytes read_device() {
    Bytes seen(tensor_bytes);
    queue_read(device, tensor->handle(), seen);
    device.finish();
    return seen;
  }
};
INSTANTIATE_TEST_SUITE_P(, Sides, testing::ValuesIn(best_routes()), route_name);

TEST_P(Sides, EachSeesTheOthersWritesWhenItIsAskedFor) {
  fill_host(*tensor, 1);
  EXPECT_TRUE(tensor->is_stale(Side::device));
  EXPECT_EQ(read_device(), Bytes(tensor_bytes, 1));
  EXPECT_FALSE(tensor->is_stale(Side::device) || tensor->is_stale(Side::host));

  fill_device(2);
  EXPECT_TRUE(tensor->is_stale(Side::host));
  EXPECT_EQ(values(*tensor), Bytes(tensor_bytes, 2));
  EXPECT_FALSE(tensor->is_stale(Side::device) || tensor->is_stale(Side::host));
}

TEST_P(Sides, NothingIsCopiedToOneThatIsCurrentOrAboutToBeReplaced) {
  fill_device(1);
  void* handle = tensor->handle();
  EXPECT_EQ(values(*tensor), Bytes(tensor_bytes, 1));
  queue_fill(device, handle, tensor_bytes, 2);  // unannounced, so a second copy would show
  EXPECT_EQ(values(*tensor), Bytes(tensor_bytes, 1));
  fill_device(3);
  EXPECT_EQ(tensor->host(Access::write)[0], std::byte{1});
}

TEST_P(Sides, ALockedOneKeepsItsContentsAndRefusesAConflictingWrite) {
  fill_host(*tensor, 1);
  tensor->lock(Side::host);
  fill_device(2);
  EXPECT_EQ(values(*tensor), Bytes(tensor_bytes, 1));
  EXPECT_THROW(tensor->host(Access::read_write), std::logic_error);
  tensor->unlock(Side::host);
  EXPECT_EQ(values(*tensor), Bytes(tensor_bytes, 2));
}

TEST_P(Sides, AHostWriteDoesNotDisturbAnEarlierUpload) {
  Bytes seen(tensor_bytes);
  fill_host(*tensor, 1);
  queue_read(device, tensor->handle(), seen);
  fill_host(*tensor, 2);
  device.finish();
  EXPECT_EQ(seen, Bytes(tensor_bytes, 1));
}

TEST_P(Sides, ACopyThatFailsIsNoLongerWritingToTheMirror) {
  FailingDevice failing(device);
  const Tensor doomed(failing.device(), {{tensor_bytes}, DType::uint8});
  Gate gate(failing.device());
  failing.fail("record", 0, false);
  auto copy = std::async(std::launch::async, [&] { doomed.host(); });
  EXPECT_EQ(copy.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  gate.open();
  EXPECT_THROW(copy.get(), DeviceError);
  EXPECT_TRUE(failing.mend());
}

TEST_P(Sides, AMappingThatFailsLeavesTheBufferUnmapped) {
  FailingDevice failing(device);  // it fails the test if a buffer is mapped twice
  const Tensor doomed(failing.device(), {{tensor_bytes}, DType::uint8});
  failing.fail("wait", 0, false);
  EXPECT_THROW(doomed.map(Access::write), DeviceError);
  EXPECT_TRUE(failing.mend());
  std::ranges::fill(doomed.map(Access::write).bytes(), std::byte{6});
  EXPECT_EQ(values(doomed), Bytes(tensor_bytes, 6));
}

}  // namespace
}  // namespace pinfeed::test
