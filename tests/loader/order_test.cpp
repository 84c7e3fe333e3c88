#include "loader/order/permutation.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>
#include <vector>

namespace pinfeed::test {
namespace {

using detail::Permutation;
using Sequence = std::vector<std::uint64_t>;

Sequence order(std::uint64_t size, std::uint64_t seed, std::uint64_t epoch) {
  const Permutation permutation(size, seed, epoch);
  Sequence indices(size);
  for (std::uint64_t i = 0; i < size; ++i) indices[i] = permutation(i);
  return indices;
}

/// Pearson's test that `cells` outcomes are equally likely, with five deviations of room each way.
template <class Outcome>
void expect_uniform(const std::map<Outcome, int>& counts, std::size_t cells) {
  ASSERT_EQ(counts.size(), cells);
  double mean = 0;
  for (const auto& [outcome, count] : counts) mean += count / static_cast<double>(cells);
  double chi_squared = 0;
  for (const auto& [outcome, count] : counts) chi_squared += std::pow(count - mean, 2) / mean;
  const auto freedom = static_cast<double>(cells - 1);
  EXPECT_NEAR(chi_squared, freedom, 5 * std::sqrt(2 * freedom) + 5) << cells << " outcomes";
}

TEST(Order, IsAPermutationAtEverySize) {
  Sequence sizes{1023, 1024, 1025, 4095, 4096, 4097, 65'535, 65'536, 65'537};
  for (std::uint64_t size = 1; size <= 300; ++size) sizes.push_back(size);
  for (const std::uint64_t size : sizes) {
    std::vector<bool> seen(size);
    for (const std::uint64_t index : order(size, size, 3)) {
      ASSERT_LT(index, size);
      ASSERT_FALSE(seen[index]) << "size " << size;
      seen[index] = true;
    }
  }
}

TEST(Order, SpreadsOverADatasetTooLargeForATable) {
  constexpr std::uint64_t size = 10'000'000'000'000;
  const Permutation permutation(size, 0, 0);
  std::map<std::uint64_t, int> hundredths;
  for (std::uint64_t i = 0; i < 10'000; ++i) ++hundredths[permutation(i) / (size / 100)];
  expect_uniform(hundredths, 100);
}

TEST(Order, DiffersForEveryPairOfSeedAndEpoch) {
  EXPECT_EQ(order(50, 1, 0), order(50, 1, 0));
  EXPECT_NE(order(50, 1, 0), order(50, 0, 1));
  std::set<Sequence> orders;
  for (std::uint64_t i = 0; i < 400; ++i) orders.insert(order(50, i / 20, i % 20));
  EXPECT_EQ(orders.size(), 400U);
}

TEST(Order, EveryOrderOfATinyDatasetIsEquallyLikely) {
  std::size_t orders = 1;
  for (std::uint64_t size = 2; size <= 5; ++size) {
    orders *= size;
    std::map<Sequence, int> counts;
    for (std::uint64_t epoch = 0; epoch < 60 * orders; ++epoch) ++counts[order(size, 0, epoch)];
    expect_uniform(counts, orders);
  }
}

TEST(Order, NeighboursAreUnrelated) {
  // Image folders are sorted by class, so this is what mixes the classes within a batch.
  constexpr std::uint64_t size = 50'000;
  const Sequence indices = order(size, 0, 0);
  std::map<std::uint64_t, int> pairs;
  for (std::uint64_t i = 0; i < size; i += 2) {
    ++pairs[indices[i] * 20 / size * 20 + indices[i + 1] * 20 / size];
  }
  expect_uniform(pairs, 400);
}

TEST(Order, APositionHoldsAnySampleEquallyOften) {
  for (const std::uint64_t position : {0, 1, 299}) {
    std::map<std::uint64_t, int> counts;
    for (std::uint64_t epoch = 0; epoch < 15'000; ++epoch) {
      ++counts[Permutation(300, 7, epoch)(position)];
    }
    expect_uniform(counts, 300);
  }
}

}  // namespace
}  // namespace pinfeed::test
