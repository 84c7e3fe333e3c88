// A sleep may run long but never short, so what must not fit here is minutes of work.
#include "loader/backlog.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <thread>

namespace pinfeed::test {
namespace {

void pass_slots(detail::Backlog& backlog, int count, int milliseconds_each) {
  for (int i = 0; i < count; ++i) {
    backlog.slot_committed();
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds_each));
    backlog.slot_read();
  }
  backlog.submitter_held_up();
}

TEST(Backlog, TheWaitForTheFirstSlotIsNoPace) {
  detail::Backlog backlog;
  pass_slots(backlog, 1, 30);
  backlog.slot_committed();
  EXPECT_FALSE(backlog.leaves_time_for(1));
}

TEST(Backlog, LeavesTimeOnlyWhileSlotsAreReady) {
  detail::Backlog backlog;
  pass_slots(backlog, 4, 20);
  EXPECT_FALSE(backlog.leaves_time_for(1));
  backlog.slot_committed();
  EXPECT_TRUE(backlog.leaves_time_for({375, 500}));
  EXPECT_FALSE(backlog.leaves_time_for(65000));
  backlog.slot_read();
  EXPECT_FALSE(backlog.leaves_time_for(1));
}

TEST(Backlog, ASlotThatTheSubmitThreadIsAboutToTakeIsNoStock) {
  detail::Backlog backlog;
  pass_slots(backlog, 4, 20);
  backlog.slot_committed();
  backlog.slot_read();
  backlog.slot_committed();
  EXPECT_FALSE(backlog.leaves_time_for(1));
  backlog.slot_committed();
  EXPECT_TRUE(backlog.leaves_time_for(1));
}

TEST(Backlog, ARestEndsWhenTheRingRunsLowOrAtACancel) {
  for (const bool cancel : {false, true}) {
    detail::Backlog backlog;
    pass_slots(backlog, 4, 20);
    backlog.slot_committed();
    auto rest = std::async(std::launch::async, [&] { backlog.rest_while_ample(); });
    EXPECT_EQ(rest.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    cancel ? backlog.cancel() : backlog.slot_read();
    rest.get();
  }
}

TEST(Backlog, MoreReadySlotsLeaveTimeForLargerImages) {
  detail::Backlog backlog;
  pass_slots(backlog, 3, 20);
  backlog.slot_committed();
  int side = 16;
  while (side < 65000 && backlog.leaves_time_for(side)) side *= 2;
  for (int i = 0; i < 7; ++i) backlog.slot_committed();
  EXPECT_TRUE(backlog.leaves_time_for(side));
}

TEST(Backlog, ForgetsASlowPace) {
  detail::Backlog backlog;
  pass_slots(backlog, 3, 20);
  pass_slots(backlog, 200, 0);
  backlog.slot_committed();
  EXPECT_FALSE(backlog.leaves_time_for(1000));
}

}  // namespace
}  // namespace pinfeed::test
