#include "loader/backlog.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>

namespace pinfeed::test {
namespace {

/// With a clock of its own.
struct PacedBacklog : detail::Backlog {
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

TEST(Backlog, TheWaitForTheFirstSlotIsNoPace) {
  PacedBacklog backlog;
  backlog.pass_slots(1, 30);
  backlog.slot_committed();
  EXPECT_FALSE(backlog.leaves_time_for(1));
}

TEST(Backlog, LeavesTimeOnlyWhileSlotsAreReady) {
  PacedBacklog backlog;
  backlog.pass_slots(4, 20);
  EXPECT_FALSE(backlog.leaves_time_for(1));
  backlog.slot_committed();
  EXPECT_TRUE(backlog.leaves_time_for({375, 500}));
  EXPECT_FALSE(backlog.leaves_time_for(65000));
  backlog.read_after(20);
  EXPECT_FALSE(backlog.leaves_time_for(1));
}

TEST(Backlog, ASlotThatTheSubmitThreadIsAboutToTakeIsNoStock) {
  PacedBacklog backlog;
  backlog.pass_slots(4, 20);
  backlog.slot_committed();
  backlog.read_after(20);
  backlog.slot_committed();
  EXPECT_FALSE(backlog.leaves_time_for(1));
  backlog.slot_committed();
  EXPECT_TRUE(backlog.leaves_time_for(1));
}

TEST(Backlog, ARestEndsWhenTheRingRunsLowOrAtACancel) {
  for (const bool cancel : {false, true}) {
    PacedBacklog backlog;
    backlog.pass_slots(4, 20);
    backlog.slot_committed();
    auto rest = std::async(std::launch::async, [&] { backlog.rest_while_ample(); });
    EXPECT_EQ(rest.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    cancel ? backlog.cancel() : backlog.read_after(20);
    rest.get();
  }
}

TEST(Backlog, MoreReadySlotsLeaveTimeForLargerImages) {
  PacedBacklog backlog;
  backlog.pass_slots(3, 20);
  backlog.slot_committed();
  int side = 16;
  while (side < 65000 && backlog.leaves_time_for(side)) side *= 2;
  for (int i = 0; i < 7; ++i) backlog.slot_committed();
  EXPECT_TRUE(backlog.leaves_time_for(side));
}

TEST(Backlog, ForgetsASlowPace) {
  PacedBacklog backlog;
  backlog.pass_slots(3, 20);
  backlog.pass_slots(200, 0);
  backlog.slot_committed();
  EXPECT_FALSE(backlog.leaves_time_for(1000));
}

}  // namespace
}  // namespace pinfeed::test
