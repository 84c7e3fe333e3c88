// Memory that is shared: between stages, between queues, and with the host by mapping.
#include <algorithm>
#include <chrono>
#include <thread>

#include "pinfeed/tensor.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/opencl.h"
#include "tests/support/throws.h"

namespace pinfeed::test::sharing {
namespace {

constexpr std::size_t kBytes = 4096;

class BusyQueues : public OnRoute {
 protected:
  void SetUp() override {
    if (!on_opencl()) GTEST_SKIP() << "only an OpenCL queue can be held back";
  }

  BufferPool pool{device, {.max_bytes = 2 * kBytes}};
  Device lane = device.with_new_queue();
};
INSTANTIATE_TEST_SUITE_P(, BusyQueues, testing::ValuesIn(best_routes()), route_name);

TEST_P(BusyQueues, StagesOnOneQueueShareScratchAndOtherQueuesDoNot) {
  const Device other = device.with_new_queue();
  std::vector<Bytes> seen(5, Bytes(kBytes));
  Gate busy_owner(device);  // which has nothing to do with another queue's scratch
  Gate gate(lane);
  void* shared = nullptr;
  for (std::size_t stage = 0; stage < seen.size(); ++stage) {
    const Buffer scratch = pool.acquire({kBytes, Lifetime::scratch, false, &lane});
    shared = scratch.handle();
    queue_fill(lane, shared, kBytes, stage + 1);
    queue_read(lane, shared, seen[stage]);
  }
  EXPECT_EQ(pool.usage().allocations, 1U);
  EXPECT_NE(pool.acquire({kBytes, Lifetime::scratch, false, &other}).handle(), shared);
  gate.open();
  lane.finish();
  for (std::size_t stage = 0; stage < seen.size(); ++stage) {
    EXPECT_EQ(seen[stage], Bytes(kBytes, stage + 1));
  }
}

TEST_P(BusyQueues, APoolsRecordedReaderProtectsBuffersThatAreAlreadyOut) {
  std::optional<Buffer> first = pool.acquire(2 * kBytes);
  queue_fill(device, first->handle(), kBytes, 1);
  device.finish();
  pool.record_use(lane);

  Bytes seen(kBytes);
  Gate gate(lane);
  queue_read(lane, first->handle(), seen);
  first.reset();
  const Buffer second = pool.acquire(2 * kBytes);
  queue_fill(device, second.handle(), kBytes, 2);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // time for a wrong fill to run
  gate.open();
  lane.finish();
  device.finish();
  EXPECT_EQ(pool.usage().allocations, 1U);
  EXPECT_EQ(seen, Bytes(kBytes, 1));
}

TEST_P(BusyQueues, AReaderFromAnotherContextIsRefused) {
  EXPECT_TRUE(throws<std::invalid_argument>("another context", [&] { pool.record_use({}); }));
}

TEST_P(BusyQueues, ACopyToAnotherQueueFollowsEarlierWritesAndPrecedesLaterOnes) {
  const Tensor source(device, {{kBytes}, DType::uint8});
  const Tensor target(lane, source.spec());
  source.copy_to(target);  // compiles the kernel, so that a copy that does not wait is quick
  lane.finish();
  for (const Device& held : {device, lane}) {
    Gate gate(held);
    queue_fill(device, source.handle(Access::write), kBytes, 1);
    source.copy_to(target);
    queue_fill(device, source.handle(Access::write), kBytes, 2);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    gate.open();
    EXPECT_EQ(values(target), Bytes(kBytes, 1));
    device.finish();
  }
}

class Mappings : public OnRoute {
 protected:
  /// What the device side holds, by a way that does not go through the tensor's own mirror.
  Bytes on_device() const {
    const Tensor copy(device, tensor.spec());
    tensor.copy_to(copy);
    return values(copy);
  }

  Tensor tensor{device, {{kBytes}, DType::uint8}};
};
INSTANTIATE_TEST_SUITE_P(, Mappings, testing::ValuesIn(best_routes()), route_name);

TEST_P(Mappings, OfAnEmptyTensorAreEmpty) {
  EXPECT_TRUE(Tensor(device, {{0, 3}, DType::int32}).map(Access::read).bytes().empty());
}

TEST_P(Mappings, WritesReachBothSides) {
  std::ranges::fill(tensor.host(Access::write), std::byte{1});
  std::ranges::fill(tensor.map(Access::write).bytes(), std::byte{2});
  EXPECT_EQ(on_device(), Bytes(kBytes, 2));
  EXPECT_EQ(values(tensor), Bytes(kBytes, 2));
}

TEST_P(Mappings, SeeEarlierWritesAndKeepWhatTheyDoNotChange) {
  std::ranges::fill(tensor.host(Access::write), std::byte{3});
  EXPECT_EQ(std::ranges::count(tensor.map(Access::read).bytes(), std::byte{3}), kBytes);
  tensor.map(Access::read_write).bytes()[7] = std::byte{4};
  Bytes expected(kBytes, 3);
  expected[7] = 4;
  EXPECT_EQ(on_device(), expected);
}

TEST_P(Mappings, ShutOutEveryOtherAccessUntilTheyEnd) {
  const Tensor alias = tensor;
  {
    const Mapping mapping = tensor.map(Access::write);
    EXPECT_EQ(mapping.bytes().size(), kBytes);
    EXPECT_TRUE(throws<std::logic_error>("mapped", [&] { alias.host(); }));
    EXPECT_TRUE(throws<std::logic_error>("mapped", [&] { alias.handle(); }));
    EXPECT_TRUE(throws<std::logic_error>("mapped", [&] { alias.map(Access::read); }));
  }
  EXPECT_NO_THROW(alias.handle());
}

}  // namespace
}  // namespace pinfeed::test::sharing
