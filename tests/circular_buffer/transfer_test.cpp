// The bytes that a device sees.
#include <chrono>
#include <cstring>
#include <deque>
#include <random>
#include <thread>

#include "pinfeed/circular_buffer.h"
#include "tests/support/devices.h"
#include "tests/support/jpeg.h"
#include "tests/support/opencl.h"

namespace pinfeed::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t slot_bytes = 10'001;

Bytes noise(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed + 1);
  Bytes bytes(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random() >> 8);
  return bytes;
}

void write(WriteLease lease, const Bytes& bytes, std::size_t offset = 0) {
  std::memcpy(lease.bytes().data() + offset, bytes.data(), bytes.size());
  lease.commit(offset + bytes.size());
}

class RingTransfer : public OnRoute {
 protected:
  RingOptions options(std::size_t depth) const { return {slot_bytes, depth, transfer}; }
  Bytes arrived(const ReadLease& lease) const {
    Bytes seen(lease.size());
    queue_read(device, lease, seen);
    device.finish();
    return seen;
  }
};
INSTANTIATE_TEST_SUITE_P(, RingTransfer, testing::ValuesIn(every_route()), route_name);

TEST_P(RingTransfer, CommittedBytesArriveOnTheDevice) {
  CircularBuffer ring(device, options(2));
  for (const std::size_t size : {slot_bytes, 1UL, 4096UL, 77UL, slot_bytes}) {
    const Bytes sent = noise(size, size);
    write(ring.acquire().value(), sent);
    EXPECT_TRUE(arrived(ring.read().value()) == sent) << size << " bytes";
  }
}

TEST_P(RingTransfer, AHandleOfTheWrongKindIsRefused) {
  CircularBuffer ring(device, options(1));
  ring.acquire().value().commit();
  const ReadLease lease = ring.read().value();
  if (on_opencl() && transfer != Transfer::svm) {
    EXPECT_EQ(lease.cl_buffer(), lease.handle());
    EXPECT_THROW(lease.bytes(), std::logic_error);
  } else {
    EXPECT_THROW(lease.cl_buffer(), std::logic_error);
  }
}

TEST_P(RingTransfer, LeasesOutliveTheRing) {
  std::optional<CircularBuffer> ring(std::in_place, device, options(2));
  write(ring->acquire().value(), noise(slot_bytes, 1));
  const ReadLease reading = ring->read().value();
  WriteLease writing = ring->acquire().value();
  ring.reset();
  write(std::move(writing), noise(slot_bytes, 2));
  EXPECT_TRUE(arrived(reading) == noise(slot_bytes, 1));
}

TEST_P(RingTransfer, ASlotIsNotRewrittenBeforeItsQueuedWorkIsDone) {
  if (!on_opencl()) GTEST_SKIP() << "only an OpenCL queue can be held back";
  const Device slow = device.with_new_queue();
  const Bytes first = noise(slot_bytes, 1);
  const Bytes second = noise(slot_bytes, 2);
  for (const bool hold_the_transfer : {false, true}) {
    for (const bool reopen : {false, true}) {
      CircularBuffer ring(device, options(1));
      write(ring.acquire().value(), first);
      Bytes seen(slot_bytes);
      std::optional<Gate> gate;
      {
        if (hold_the_transfer) gate.emplace(slow);
        const ReadLease lease = ring.read(slow).value();
        if (!gate) gate.emplace(slow);
        queue_read(slow, lease, seen);
      }
      std::jthread overtaker([&] {
        if (reopen) ring.reopen();
        write(ring.acquire().value(), second);
        EXPECT_TRUE(arrived(ring.read().value()) == second);
      });
      std::this_thread::sleep_for(30ms);
      gate->open();
      slow.finish();
      EXPECT_TRUE(seen == first) << "held transfer: " << hold_the_transfer << " reopen: " << reopen;
    }
  }
}

TEST_P(RingTransfer, TimeoutAndCancelEndAWaitForABusyDevice) {
  if (!on_opencl()) GTEST_SKIP() << "only an OpenCL queue can be held back";
  CircularBuffer ring(device, options(1));
  ring.acquire().value().commit();
  const Gate gate(device);
  ring.read();
  // Only a ring that has copied the slot elsewhere already may hand it out.
  if (std::optional<WriteLease> lease = ring.acquire(10ms)) {
    EXPECT_EQ(transfer, Transfer::copy);
    lease->commit();
  }
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(20ms);
    ring.cancel();
  });
  EXPECT_FALSE(ring.acquire());
}

TEST_P(RingTransfer, ManyWritersAndAReaderThatNeverWaitsLoseNothing) {
  constexpr unsigned slots = 120;
  constexpr unsigned writers = 3;
  constexpr std::size_t part = 1000;
  for (const std::size_t depth : {1, 2, 5}) {
    CircularBuffer ring(device, options(depth));
    const std::jthread producer([&] {
      std::mt19937 random(depth);
      std::deque<std::jthread> threads;
      for (unsigned slot = 0; slot < slots; ++slot) {
        WriteLease lease = ring.acquire().value();
        for (unsigned i = 0; i < writers; ++i) {
          threads.emplace_back([=, share = lease.share(), delay = random() % 200]() mutable {
            std::this_thread::sleep_for(std::chrono::microseconds(delay));
            write(std::move(share), noise(part, slot * writers + i), i * part);
          });
        }
        lease.commit(0);
        while (threads.size() > writers * depth) threads.pop_front();
      }
      ring.close();
    });

    std::deque<Bytes> seen;
    while (const std::optional<ReadLease> lease = ring.read()) {
      queue_read(device, *lease, seen.emplace_back(lease->size()));
    }
    device.finish();
    ASSERT_EQ(seen.size(), slots);
    for (unsigned slot = 0; slot < slots; ++slot) {
      Bytes sent;
      for (unsigned i = 0; i < writers; ++i) {
        for (const std::uint8_t byte : noise(part, slot * writers + i)) sent.push_back(byte);
      }
      ASSERT_TRUE(seen[slot] == sent) << "slot " << slot << " at depth " << depth;
    }
  }
}

TEST_P(RingTransfer, CancelAndReopenAtAnyMomentLeaveNoOldSlot) {
  CircularBuffer ring(device, options(3));
  std::mt19937 random(0);
  for (unsigned round = 0; round < 60; ++round) {
    {
      const std::jthread writer([&] {
        for (unsigned i = 0; auto lease = ring.acquire(); ++i) {
          write(std::move(*lease), noise(64, round * 100 + i));
        }
      });
      for (unsigned i = 0, reads = random() % 6; i < reads; ++i) {
        EXPECT_EQ(arrived(ring.read().value()), noise(64, round * 100 + i));
      }
      ring.cancel();
    }
    ring.reopen();
  }
}

}  // namespace
}  // namespace pinfeed::test
