// The rule, on given figures.
#include "loader/stats/bottleneck.h"

#include <gtest/gtest.h>

#include "loader/stats/report.h"
#include "pinfeed/pinfeed.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test {
namespace {

using detail::RecentSteps;
using detail::StageTimes;

/// For a second of which half was spent waiting, with 4 threads and a depth of 3.
std::string_view verdict_on(const StageTimes& times, std::size_t readers = 64) {
  return detail::bottleneck_of({10, 1, 0.5, times}, {.threads = 4, .readers = readers});
}

TEST(Bottleneck, IsTheHeaviestLoad) {
  EXPECT_EQ(verdict_on({.decode_s = 4, .upload_s = 0.5, .finish_s = 0.5}), "decode");
  EXPECT_EQ(verdict_on({.decode_s = 3, .upload_s = 1, .finish_s = 0.5}), "transfer");
  EXPECT_EQ(verdict_on({.decode_s = 3, .upload_s = 0.7, .huffman_s = 0.5, .finish_s = 0.5}),
            "device");
  EXPECT_EQ(verdict_on({.read_s = 3, .decode_s = 1}), "storage");
  EXPECT_EQ(verdict_on({.repair_s = 0.9, .huffman_s = 0.1}), "decode");
}

TEST(Bottleneck, IsNoneIfTheConsumerHardlyWaits) {
  EXPECT_EQ(detail::bottleneck_of({10, 1, 0.01, {.decode_s = 4}}, {.threads = 4}), "none");
  EXPECT_EQ(detail::bottleneck_of({}, {.threads = 4}), "none");
}

TEST(Bottleneck, SlowReadsCountOnlyAtTheLimitOfReaders) {
  const StageTimes times{.read_s = 20, .blocked_s = 20, .decode_s = 2};
  EXPECT_EQ(verdict_on(times, 64), "decode");
  EXPECT_EQ(verdict_on(times, 16), "storage");
  EXPECT_EQ(verdict_on(times, 0), "storage");
}

TEST(Bottleneck, OneSlowReadInEachBatchIsStorage) {
  EXPECT_EQ(verdict_on({.read_s = 3, .blocked_s = 3, .decode_s = 2, .longest_read_s = 2.9}),
            "storage");
}

void take_steps(RecentSteps& steps, int count, const detail::LoopStep& step) {
  for (int i = 0; i < count; ++i) steps.add(step);
}

TEST(RecentSteps, PausesDoNotHideWaits) {
  RecentSteps steps;
  for (int epoch = 0; epoch < 20; ++epoch) {
    steps.add({.away_s = 0.5, .starts_epoch = true});
    take_steps(steps, 4, {.away_s = 0.09, .wait_s = 0.01});
  }
  steps.add({.away_s = 600});
  EXPECT_EQ(steps.sum().batches, 80U);
  EXPECT_NEAR(steps.sum().wait_share(), 0.1, 1e-9);
}

TEST(RecentSteps, RegularLongStepsAreNoPauses) {
  RecentSteps steps;
  for (int update = 0; update < 10; ++update) {
    take_steps(steps, 15, {.wait_s = 0.001});
    steps.add({.away_s = 0.985});
  }
  EXPECT_NEAR(steps.sum().wait_share(), 0.015, 1e-9);
}

TEST(RecentSteps, EpochsOfOneBatchCount) {
  RecentSteps steps;
  take_steps(steps, 5, {.away_s = 1, .wait_s = 1, .starts_epoch = true});
  EXPECT_EQ(steps.sum().wait_share(), 0.5);
}

TEST(RecentSteps, ForgetHowTheRunBegan) {
  RecentSteps steps;
  take_steps(steps, 1000, {.wait_s = 1});
  take_steps(steps, RecentSteps::kMost, {.away_s = 0.1});
  EXPECT_EQ(steps.sum().wait_share(), 0);
}

TEST(Report, GivesTheRemedyForTheLimit) {
  const detail::Recipe recipe(noise_source(1), {CenterCrop{8}},
                              {.batch_size = 7, .threads = 4, .readers = 5});
  const std::vector<std::pair<StageTimes, std::string>> cases{
      {{.read_s = 9, .blocked_s = 9}, "Raise readers from 5"},
      {{.read_s = 3, .blocked_s = 3, .longest_read_s = 3}, "Raise depth from 3"},
      {{.decode_s = 1}, "no stage is always busy"},
      {{.decode_s = 4}, "30% of the images"},
      {{.repair_s = 1}, "decode=\"host\""},
      {{.upload_s = 1}, "smaller size"},
      {{.launch_s = 1}, "Raise batch_size from 7"}};
  detail::Counts counts{.images = 100};
  counts.on_host(detail::HostReason::format) = 30;
  for (const auto& [times, remedy] : cases) {
    const std::string report = detail::report_on({10, 1, 0.5, times, counts}, {}, recipe);
    EXPECT_NE(report.find(remedy), std::string::npos) << report;
  }
}

TEST(Report, AdvisesJpegOnlyWhereItWouldHelp) {
  const auto advises_jpeg = [](const StageTimes& times, Color color, std::uint64_t cache_hits) {
    LoaderOptions options{.batch_size = 7, .threads = 4};
    options.color = color;
    const detail::Recipe recipe(noise_source(1), {CenterCrop{8}}, options);
    detail::Counts counts{.images = 100, .cache_hits = cache_hits};
    counts.on_host(detail::HostReason::format) = 100;
    const std::string report = detail::report_on({10, 1, 0.5, times, counts}, {}, recipe);
    return report.find("baseline JPEG") != std::string::npos;
  };
  EXPECT_TRUE(advises_jpeg({.decode_s = 4}, Color::rgb, 0));
  EXPECT_FALSE(advises_jpeg({.decode_s = 4}, Color::rgb, 100));
  EXPECT_FALSE(advises_jpeg({.decode_s = 4}, Color::raw, 0));
  EXPECT_TRUE(advises_jpeg({.upload_s = 1}, Color::rgb, 0));
  EXPECT_FALSE(advises_jpeg({.upload_s = 1}, Color::raw, 0));
}

}  // namespace
}  // namespace pinfeed::test
