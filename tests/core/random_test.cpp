#include "pinfeed/random.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <climits>
#include <map>
#include <set>

namespace pinfeed::test {
namespace {

TEST(Random, RepeatsForTheSameKey) {
  Random first({1, 2, 3});
  Random second({1, 2, 3});
  for (int i = 0; i < 100; ++i) ASSERT_EQ(first.bits(), second.bits());
}

TEST(Random, NeighbouringKeysShareNoDraws) {
  std::set<std::uint64_t> seen;
  for (std::uint64_t a = 0; a < 20; ++a) {
    for (std::uint64_t b = 0; b < 20; ++b) {
      Random random({a, b});
      for (int i = 0; i < 20; ++i) seen.insert(random.bits());
    }
  }
  EXPECT_EQ(seen.size(), 20U * 20 * 20);
}

TEST(Random, OneBitOfTheKeyChangesHalfOfADraw) {
  for (int bit = 0; bit < 64; ++bit) {
    int changed = 0;
    for (std::uint64_t key = 0; key < 400; ++key) {
      changed += std::popcount(Random({7, key}).bits() ^ Random({7, key ^ (1ULL << bit)}).bits());
    }
    EXPECT_NEAR(changed / 400.0, 32, 1.5) << "bit " << bit;
  }
}

TEST(Random, BetweenIsUniformAndIncludesBothEnds) {
  Random random({0});
  std::map<int, int> counts;
  for (int i = 0; i < 70'000; ++i) ++counts[random.between(-3, 3)];
  ASSERT_EQ(counts.size(), 7U);
  for (int value = -3; value <= 3; ++value) EXPECT_NEAR(counts[value], 10'000, 450);
  EXPECT_EQ(random.between(5, 5), 5);
}

TEST(Random, BetweenSpansEveryInt) {
  Random random({1});
  int negative = 0;
  for (int i = 0; i < 10'000; ++i) negative += random.between(INT_MIN, INT_MAX) < 0 ? 1 : 0;
  EXPECT_NEAR(negative, 5000, 250);
}

TEST(Random, BelowHasNoBiasForAHugeBound) {
  // A remainder would favour the lowest third; a bare multiplication, the multiples of three.
  constexpr std::uint64_t third = 1ULL << 62;
  Random random({2});
  int low = 0;
  int multiples = 0;
  for (int i = 0; i < 30'000; ++i) {
    const std::uint64_t draw = random.below(3 * third);
    ASSERT_LT(draw, 3 * third);
    low += draw < third ? 1 : 0;
    multiples += draw % 3 == 0 ? 1 : 0;
  }
  EXPECT_NEAR(low, 10'000, 400);
  EXPECT_NEAR(multiples, 10'000, 400);
}

TEST(Random, UniformFillsItsRangeEvenly) {
  Random random({3});
  std::array<int, 10> counts{};
  for (int i = 0; i < 100'000; ++i) {
    const double draw = random.uniform(-2, 8);
    ASSERT_TRUE(draw >= -2 && draw < 8) << draw;
    ++counts.at(static_cast<std::size_t>(draw + 2));
  }
  for (const int count : counts) EXPECT_NEAR(count, 10'000, 450);
}

TEST(Random, ChanceIsCertainAtZeroAndOne) {
  Random random({4});
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(random.chance(1) && !random.chance(0));
}

}  // namespace
}  // namespace pinfeed::test
