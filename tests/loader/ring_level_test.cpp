#include "loader/rows/ring_level.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>

namespace pinfeed::test {
namespace {

/// With a clock of its own.
struct PacedRingLevel : detail::RingLevel {
  void read_after(int milliseconds) { slot_read(now += std::chrono::milliseconds(milliseconds)); }
  void pass_slots(int count, int milliseconds_each) {
    for (int i = 0; i < count; ++i) {
      slot_committed();
      read_after(milliseconds_each);
    }
    submitter_held_up();
  }

  detail::Instant now;
};

TEST(RingLevel, TheWaitForTheFirstSlotIsNoPace) {
  PacedRingLevel ring_level;
  ring_level.pass_slots(1, 30);
  ring_level.slot_committed();
  EXPECT_FALSE(ring_level.leaves_time_for(1));
}

TEST(RingLevel, LeavesTimeOnlyWhileSlotsAreReady) {
  PacedRingLevel ring_level;
  ring_level.pass_slots(4, 20);
  EXPECT_FALSE(ring_level.leaves_time_for(1));
  ring_level.slot_committed();
  EXPECT_TRUE(ring_level.leaves_time_for({375, 500}));
  EXPECT_FALSE(ring_level.leaves_time_for(65000));
  ring_level.read_after(20);
  EXPECT_FALSE(ring_level.leaves_time_for(1));
}

TEST(RingLevel, ASlotThatTheSubmitThreadIsAboutToTakeIsNoStock) {
  PacedRingLevel ring_level;
  ring_level.pass_slots(4, 20);
  ring_level.slot_committed();
  ring_level.read_after(20);
  ring_level.slot_committed();
  EXPECT_FALSE(ring_level.leaves_time_for(1));
  ring_level.slot_committed();
  EXPECT_TRUE(ring_level.leaves_time_for(1));
}

TEST(RingLevel, ARestEndsWhenTheRingRunsLowOrAtACancel) {
  for (const bool cancel : {false, true}) {
    PacedRingLevel ring_level;
    ring_level.pass_slots(4, 20);
    ring_level.slot_committed();
    auto rest = std::async(std::launch::async, [&] { ring_level.rest_while_ample(); });
    EXPECT_EQ(rest.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    cancel ? ring_level.cancel() : ring_level.read_after(20);
    rest.get();
  }
}

TEST(RingLevel, MoreReadySlotsLeaveTimeForLargerImages) {
  PacedRingLevel ring_level;
  ring_level.pass_slots(3, 20);
  ring_level.slot_committed();
  int side = 16;
  while (side < 65000 && ring_level.leaves_time_for(side)) side *= 2;
  for (int i = 0; i < 7; ++i) ring_level.slot_committed();
  EXPECT_TRUE(ring_level.leaves_time_for(side));
}

TEST(RingLevel, ForgetsASlowPace) {
  PacedRingLevel ring_level;
  ring_level.pass_slots(3, 20);
  ring_level.pass_slots(200, 0);
  ring_level.slot_committed();
  EXPECT_FALSE(ring_level.leaves_time_for(1000));
}

}  // namespace
}  // namespace pinfeed::test
