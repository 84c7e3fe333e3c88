#include "loader/arena.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "pinfeed/pinfeed.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test {
namespace {

constexpr std::size_t kListEntry = sizeof(detail::kernel::Assignment);

/// One view, whose pixels take 1024 bytes, and `spare` bytes of slot beyond the host's needs.
detail::Budget budget_for(std::size_t samples, std::size_t spare) {
  detail::Budget budget(detail::Recipe(noise_source(1), {}, {.batch_size = samples}));
  budget.sample_pixel_bytes = 1024;
  budget.slot_bytes = samples * (1024 + 2 * kListEntry) + spare;  // pixels and a program
  budget.status_bytes = 128;
  budget.scratch_bytes = 128 + 4096;
  return budget;
}

TEST(Arena, KeepsPixelRoomForEverySampleThatIsNotWritten) {
  const detail::Budget budget = budget_for(3, 512);
  detail::Arena arena(budget, 3);
  EXPECT_FALSE(arena.place_scan({513, 0, 0}));
  ASSERT_TRUE(arena.place_scan({512, 0, 0}));
  // That scan turns out to be the host's, and its room is lost.
  for (std::size_t i = 0; i < 3; ++i) EXPECT_EQ(arena.place_pixels(), 512 + i * 1024);
  EXPECT_EQ(arena.end() + 6 * kListEntry, budget.slot_bytes);
}

TEST(Arena, AWrittenScanGivesItsPixelRoomToOthers) {
  const detail::Budget budget = budget_for(2, 512);
  detail::Arena arena(budget, 2);
  ASSERT_TRUE(arena.place_scan({512, 0, 0}));
  EXPECT_FALSE(arena.place_scan({1024, 0, 0}));
  arena.scan_written();
  EXPECT_EQ(arena.place_scan({1024, 0, 0}).value().slot, 512U);
}

TEST(Arena, WorkListsCountAgainstTheSlot) {
  const detail::Budget budget = budget_for(2, 10 * kListEntry);
  detail::Arena arena(budget, 2);
  EXPECT_TRUE(arena.place_scan({0, 0, 6}));
  EXPECT_FALSE(arena.place_scan({0, 0, 5}));
  EXPECT_TRUE(arena.place_scan({0, 0, 4}));
}

TEST(Arena, ScratchStartsAfterTheStatusesAndARefusalTakesNone) {
  const detail::Budget budget = budget_for(3, 512);
  detail::Arena arena(budget, 3);
  EXPECT_EQ(arena.place_scan({128, 3072, 0}).value().scratch, 128U);
  EXPECT_FALSE(arena.place_scan({128, 1025, 0}));
  const detail::Place last = arena.place_scan({128, 1024, 0}).value();
  EXPECT_EQ(last.scratch, 128U + 3072);
  EXPECT_EQ(last.slot, 128U);
}

TEST(Arena, ThreadsGetRoomThatDoesNotOverlap) {
  constexpr std::size_t kSamples = 4000;
  const detail::Budget budget = budget_for(kSamples, 1 << 20);
  detail::Arena arena(budget, kSamples);
  std::vector<std::pair<std::size_t, std::size_t>> taken(kSamples);  // offset and bytes
  std::vector<std::jthread> threads;
  for (std::size_t first = 0; first < 4; ++first) {
    threads.emplace_back([&, first] {
      for (std::size_t i = first; i < kSamples; i += 4) {
        const std::optional<detail::Place> place = arena.place_scan({2048, 0, 0});
        if (place) arena.scan_written();
        taken[i] = {place ? place->slot : arena.place_pixels(), place ? 2048 : 1024};
      }
    });
  }
  threads.clear();
  std::sort(taken.begin(), taken.end());
  std::size_t end = 0;
  for (const auto& [offset, bytes] : taken) ASSERT_EQ(std::exchange(end, offset + bytes), offset);
  EXPECT_EQ(arena.end(), end);
  EXPECT_GT(end, kSamples * 1024);
  EXPECT_LE(end + kSamples * kListEntry, budget.slot_bytes);
}

}  // namespace
}  // namespace pinfeed::test
