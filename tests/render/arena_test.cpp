#include "render/device/arena.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace pinfeed::test {
namespace {

constexpr std::size_t kListEntry = sizeof(detail::kernel::Assignment);

TEST(Arena, KeepsFreeWhatTheCallerAsks) {
  detail::Arena arena(1024, 0, {});
  EXPECT_FALSE(arena.place({513}, 512));
  EXPECT_TRUE(arena.place({512}, 512));
  EXPECT_EQ(arena.place({512}).value().slot, 512U);
}

TEST(Arena, WorkListsCountAgainstTheSlot) {
  detail::Arena arena(12 * kListEntry, 0, {0, 0, 2});
  EXPECT_TRUE(arena.place({0, 0, 6}));
  EXPECT_FALSE(arena.place({0, 0, 5}));
  EXPECT_TRUE(arena.place({0, 0, 4}));
}

TEST(Arena, ScratchStartsAfterWhatIsTakenAndARefusalTakesNone) {
  detail::Arena arena(512, 128 + 4096, {0, 128});
  EXPECT_EQ(arena.place({128, 3072}).value().scratch, 128U);
  EXPECT_FALSE(arena.place({128, 1025}));
  const detail::Place last = arena.place({128, 1024}).value();
  EXPECT_EQ(last.scratch, 128U + 3072);
  EXPECT_EQ(last.slot, 128U);
}

TEST(Arena, ThreadsGetRoomThatDoesNotOverlap) {
  constexpr std::size_t kRows = 4000;
  detail::Arena arena(kRows * 128, 0, {});
  std::vector<std::size_t> offsets(kRows);
  std::vector<std::jthread> threads;
  for (std::size_t first = 0; first < 4; ++first) {
    threads.emplace_back([&, first] {
      for (std::size_t i = first; i < kRows; i += 4) offsets[i] = arena.place({128}).value().slot;
    });
  }
  threads.clear();
  std::sort(offsets.begin(), offsets.end());
  for (std::size_t i = 0; i < kRows; ++i) ASSERT_EQ(offsets[i], i * 128);
  EXPECT_FALSE(arena.place({1}));
}

}  // namespace
}  // namespace pinfeed::test
