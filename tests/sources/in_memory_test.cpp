#include <gtest/gtest.h>

#include <numeric>

#include "pinfeed/error.h"
#include "pinfeed/sources/arrays.h"
#include "pinfeed/sources/concat.h"
#include "pinfeed/sources/subset.h"
#include "sources/tables/arrow_column.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

using ClassNames = std::vector<std::string>;
using LabelIds = std::vector<std::int64_t>;

/// One gray pixel for each name, counting up from `first`.
std::shared_ptr<Source> named_dots(const ClassNames& names, std::uint8_t first = 0) {
  const auto levels = std::make_shared<std::vector<std::uint8_t>>(names.size());
  std::iota(levels->begin(), levels->end(), first);
  return arrays(
      {.data = levels->data(), .count = names.size(), .size = 1, .channels = 1, .owner = levels},
      {.labels = names});
}

TEST(Arrays, DenseImagesAreNotCopied) {
  const std::vector<std::uint8_t> pixels(36);
  Sample sample;
  arrays({.data = pixels.data(), .count = 2, .size = {2, 3}})->read(1, sample);
  EXPECT_EQ(sample.bytes.data(), &pixels[18]);
  EXPECT_EQ(sample.bytes.size(), 18U);
  EXPECT_EQ(sample.raw.value().size, Size(2, 3));
}

TEST(Arrays, PlanesAreInterleavedByTheirStrides) {
  const std::vector<std::uint8_t> planes{1, 2, 3, 4, 5, 6};
  Sample sample;
  arrays({.data = planes.data(), .count = 1, .size = {1, 2}, .strides = {{6, 2, 1, 2}}})
      ->read(0, sample);
  EXPECT_EQ(std::vector(sample.bytes.begin(), sample.bytes.end()),
            (std::vector<std::uint8_t>{1, 3, 5, 2, 4, 6}));
}

TEST(Concat, JoinsSubsetsAndMatchesClassesByName) {
  const auto joined = concat({subset(named_dots({"dog", "cat", "dog"}, 10), {2, 1}),
                              subset(named_dots({"ant"}), {}), named_dots({"eel", "cat"}, 20)});
  EXPECT_EQ(joined->classes(), (ClassNames{"ant", "cat", "dog", "eel"}));
  EXPECT_EQ(joined->labels(), (LabelIds{2, 1, 3, 1}));
  LabelIds levels, labels;
  for (std::size_t index = 0; index < joined->size(); ++index) {
    Sample sample;
    joined->read(index, sample);
    levels.push_back(sample.bytes[0]);
    labels.push_back(std::get<std::int64_t>(sample.columns.at("label")));
  }
  EXPECT_EQ(levels, (LabelIds{12, 11, 20, 21}));
  EXPECT_EQ(labels, joined->labels());
}

TEST(Digests, FollowOrderAndLabelsButNotAddresses) {
  const auto ab = named_dots({"a", "b"}), ba = named_dots({"b", "a"});
  EXPECT_EQ(ab->digest(), named_dots({"a", "b"})->digest());
  EXPECT_NE(ab->digest(), ba->digest());
  EXPECT_NE(subset(ab, {0, 1})->digest(), subset(ab, {1, 0})->digest());
  EXPECT_NE(subset(ab, {0})->digest(), subset(ba, {0})->digest());
  EXPECT_NE(concat({ab, ba})->digest(), concat({ba, ab})->digest());
  EXPECT_NE(concat({ab})->digest(), concat({ab}, {.classes = {"b", "a"}})->digest());
}

TEST(Sources, RefuseNulls) {
  EXPECT_TRUE(throws<std::invalid_argument>("null", [] { arrays({.count = 1, .size = 1}); }));
  EXPECT_TRUE(throws<std::invalid_argument>("null", [] { subset(nullptr, {}); }));
  EXPECT_TRUE(throws<std::invalid_argument>("null", [] { concat({nullptr}); }));
}

TEST(ArrowColumn, OffsetsOutsideTheBuffersAreBadSamples) {
  const std::vector<std::uint8_t> offsets{0, 0, 0, 0, 2, 0, 0, 0, 9, 0, 0, 0, 1, 0, 0, 0};
  const std::vector<std::uint8_t> letters{'a', 'b', 'c'};
  detail::ArrowChunk chunk;
  chunk.rows = 4;
  chunk.offsets = offsets;
  chunk.elements = letters;
  const detail::ArrowColumn column({.offset_bytes = 4}, {chunk});
  EXPECT_EQ(column.bytes(0), "ab");
  for (std::size_t row = 1; row <= 4; ++row) {
    EXPECT_TRUE(throws<SampleError>("damaged", [&] { column.bytes(row); })) << row;
  }
}

}  // namespace
}  // namespace pinfeed::test
