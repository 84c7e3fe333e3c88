#include <gtest/gtest.h>

#include "pinfeed/sources/concat.h"
#include "pinfeed/sources/subset.h"

namespace pinfeed::test {
namespace {

/// Counts the questions whose answers take a pass over a whole dataset.
struct CountingSource : Source {
  std::size_t size() const override { return 100; }
  void read(std::size_t /*index*/, Sample& /*sample*/) const override {}
  std::vector<std::string> classes() const override { return asked(std::vector<std::string>{}); }
  std::optional<std::vector<std::int64_t>> labels() const override {
    return asked(std::vector<std::int64_t>(100, 3));
  }
  std::optional<std::size_t> typical_bytes() const override { return asked(1); }
  std::uint64_t digest() const override { return asked(1); }

  template <class T>
  T asked(T answer) const {
    ++questions;
    return answer;
  }

  mutable int questions = 0;
};

int questions_for(std::size_t parts) {
  const auto whole = std::make_shared<CountingSource>();
  std::vector<std::shared_ptr<const Source>> subsets;
  for (std::size_t i = 0; i < parts; ++i) subsets.push_back(subset(subset(whole, {i, 0}), {0}));
  const auto joined = concat({concat(subsets), concat(subsets)});
  EXPECT_EQ(joined->labels(), std::vector<std::int64_t>(2 * parts, 3));
  EXPECT_EQ(joined->class_count(), 4);
  EXPECT_EQ(joined->typical_bytes(), 1);
  EXPECT_NE(joined->digest(), 0);
  return whole->questions;
}

TEST(ManySubsets, AskTheirSourceNoMoreThanOneDoes) {
  EXPECT_EQ(questions_for(50), questions_for(1));
}

}  // namespace
}  // namespace pinfeed::test
