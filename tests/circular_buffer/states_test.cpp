// Who gets which slot, and when waits end.
#include <chrono>
#include <future>
#include <stdexcept>
#include <thread>

#include "pinfeed/circular_buffer.h"
#include "pinfeed/error.h"
#include "tests/support/devices.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

using namespace std::chrono_literals;
using State = CircularBuffer::State;

std::exception_ptr error(const char* text) { return std::make_exception_ptr(Error(text)); }

/// Runs `wait` on another thread, and checks that it does not return by itself.
template <class Wait>
std::future<bool> blocked(Wait wait) {
  auto result = std::async(std::launch::async, [wait] { return wait().has_value(); });
  EXPECT_EQ(result.wait_for(20ms), std::future_status::timeout);
  return result;
}

class Ring : public OnRoute {
 protected:
  WriteLease acquire(int tag) {
    WriteLease lease = ring.acquire(10s).value();
    lease.metadata() = tag;
    return lease;
  }
  void put(int tag) { acquire(tag).commit(); }
  int take() { return std::any_cast<int>(ring.read(10s).value().metadata()); }
  std::future<bool> blocked_reader() {
    return blocked([this] { return ring.read(); });
  }
  std::future<bool> blocked_writer() {
    return blocked([this] { return ring.acquire(); });
  }

  CircularBuffer ring{device, {.slot_bytes = 256, .depth = 3, .transfer = transfer}};
};
INSTANTIATE_TEST_SUITE_P(, Ring, testing::ValuesIn(every_route()), route_name);

TEST_P(Ring, AllItsSlotsAreUsableOnEveryLap) {
  EXPECT_EQ(ring.transfer(), transfer);
  for (int lap = 0; lap < 3; ++lap) {
    for (int i = 0; i < 3; ++i) put(i);
    EXPECT_EQ(ring.level(), ring.depth());
    EXPECT_FALSE(ring.acquire(0s));
    for (int i = 0; i < 3; ++i) EXPECT_EQ(take(), i);
    EXPECT_EQ(ring.level(), 0U);
  }
}

TEST_P(Ring, SlotsLeaveInTheOrderAcquiredNotCommitted) {
  WriteLease first = acquire(1);
  put(2);
  EXPECT_FALSE(ring.read(0s));
  first.commit();
  EXPECT_EQ(take(), 1);
  EXPECT_EQ(take(), 2);
}

TEST_P(Ring, ASlotIsReadyWhenItsLastWriterCommits) {
  WriteLease first = acquire(1);
  WriteLease second = first.share();
  WriteLease third = second.share();
  first.commit(10);
  second.commit(200);
  EXPECT_EQ(ring.level(), 0U);
  EXPECT_FALSE(ring.read(0s));
  third.commit(30);
  EXPECT_EQ(ring.level(), 1U);
  EXPECT_EQ(ring.read(0s).value().size(), 200U);
}

TEST_P(Ring, ARecycledSlotRemembersNeitherMetadataNorSize) {
  for (int i = 0; i < 3; ++i) put(i);
  for (int i = 0; i < 3; ++i) take();
  WriteLease lease = ring.acquire().value();
  EXPECT_FALSE(lease.metadata().has_value());
  lease.commit(0);
  EXPECT_EQ(ring.read().value().size(), 0U);
}

TEST_P(Ring, ASlotIsNotReusedWhileItIsRead) {
  for (int i = 0; i < 3; ++i) put(i);
  std::optional<ReadLease> oldest = ring.read();
  take();
  auto writer = blocked_writer();
  oldest.reset();
  EXPECT_TRUE(writer.get());
}

TEST_P(Ring, WaitsLastUntilTheirTimeout) {
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(ring.read(20ms));
  for (int i = 0; i < 3; ++i) put(i);
  EXPECT_FALSE(ring.acquire(20ms));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 40ms);
  EXPECT_EQ(ring.state(), State::open);
}

TEST_P(Ring, ACommitWakesAReaderEvenWithTheLongestTimeout) {
  auto reader = blocked([this] { return ring.read(std::chrono::nanoseconds::max()); });
  put(1);
  EXPECT_TRUE(reader.get());
}

TEST_P(Ring, CloseDrainsAndThenEnds) {
  put(1);
  WriteLease late = acquire(2);
  ring.close();
  EXPECT_FALSE(ring.acquire());
  EXPECT_EQ(take(), 1);
  EXPECT_FALSE(ring.ended());
  auto reader = blocked_reader();
  late.commit();
  EXPECT_TRUE(reader.get());
  EXPECT_TRUE(ring.ended());
  EXPECT_FALSE(ring.read());
}

TEST_P(Ring, CloseWakesAReaderAndAWriter) {
  auto reader = blocked_reader();
  ring.close();
  EXPECT_FALSE(reader.get());

  ring.reopen();
  for (int i = 0; i < 3; ++i) put(i);
  auto writer = blocked_writer();
  ring.close();
  EXPECT_FALSE(writer.get());
}

TEST_P(Ring, CancelWakesEveryoneAndLosesUnreadSlots) {
  WriteLease unfinished = acquire(0);
  put(1);
  put(2);
  std::future<bool> waits[] = {blocked_reader(), blocked_writer(), blocked_writer()};
  ring.cancel();
  for (std::future<bool>& wait : waits) EXPECT_FALSE(wait.get());
  unfinished.commit();
  EXPECT_FALSE(ring.read());
  EXPECT_TRUE(ring.ended());
  EXPECT_EQ(ring.state(), State::cancelled);
}

TEST_P(Ring, FailGivesTheReadySlotsAndThenTheFirstError) {
  put(1);
  acquire(2).fail(error("first"));
  ring.fail(error("second"));
  EXPECT_EQ(ring.state(), State::failed);
  EXPECT_FALSE(ring.acquire());
  EXPECT_EQ(take(), 1);
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(throws<Error>("first", [&] { ring.read(); }));
}

TEST_P(Ring, FailWakesTheReader) {
  auto reader = blocked_reader();
  ring.fail(error("disk on fire"));
  EXPECT_TRUE(throws<Error>("disk on fire", [&] { reader.get(); }));
}

TEST_P(Ring, ADroppedLeaseFailsTheRingAndItsSlotIsNeverRead) {
  WriteLease lease = acquire(1);
  lease.share();
  lease.commit();
  EXPECT_EQ(ring.state(), State::failed);
  EXPECT_TRUE(throws<Error>("dropped", [&] { ring.read(); }));
}

TEST_P(Ring, ALeaseDroppedAfterCloseStillReleasesTheReader) {
  std::optional<WriteLease> lease = acquire(1);
  ring.close();
  auto reader = blocked_reader();
  lease.reset();
  EXPECT_TRUE(throws<Error>("dropped", [&] { reader.get(); }));
}

TEST_P(Ring, AssigningOverALeaseDropsIt) {
  WriteLease lease = acquire(1);
  lease = acquire(2);
  lease.commit();
  EXPECT_EQ(ring.state(), State::failed);
}

TEST_P(Ring, ReopenEmptiesItFromEveryState) {
  for (int ending = 0; ending < 3; ++ending) {
    put(-1);
    put(-2);
    take();
    if (ending == 0) ring.close();
    if (ending == 1) ring.cancel();
    if (ending == 2) ring.fail(error("old"));
    ring.reopen();
    EXPECT_EQ(ring.state(), State::open);
    EXPECT_FALSE(ring.read(0s));
    for (int i = 0; i < 3; ++i) put(i);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(take(), i);
  }
}

TEST_P(Ring, ReopenRefusesWhileALeaseIsOut) {
  WriteLease writing = acquire(1);
  EXPECT_THROW(ring.reopen(), std::logic_error);
  writing.commit();
  const std::optional<ReadLease> reading = ring.read();
  EXPECT_THROW(ring.reopen(), std::logic_error);
}

TEST_P(Ring, MisuseOfALeaseThrows) {
  WriteLease lease = acquire(1);
  EXPECT_THROW(lease.commit(lease.bytes().size() + 1), std::logic_error);
  lease.commit();
  EXPECT_THROW(lease.commit(), std::logic_error);
  EXPECT_THROW(lease.bytes(), std::logic_error);
}

TEST(RingOptions, WrongOnesAreNamed) {
  const auto make = [](RingOptions options) { return [=] { CircularBuffer(Device(), options); }; };
  EXPECT_TRUE(throws<std::invalid_argument>("slot_bytes", make({})));
  EXPECT_TRUE(throws<std::invalid_argument>("depth", make({.slot_bytes = 1, .depth = 0})));
  EXPECT_TRUE(throws<DeviceError>("map", make({.slot_bytes = 1, .transfer = Transfer::map})));
}

}  // namespace
}  // namespace pinfeed::test
