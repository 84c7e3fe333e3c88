#include <condition_variable>
#include <mutex>
#include <set>

#include "loader/rows/read_demand.h"
#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

const std::set<std::int64_t> kBroken{2, 3, 11, 17};

std::shared_ptr<MemorySource> partly_broken() {
  auto source = noise_source(20);
  source->files[2].clear();
  source->files[3].resize(source->files[3].size() - 40);
  source->files[11] = {'t', 'e', 'x', 't'};
  source->on_read = [](std::size_t index) {
    if (index == 17) throw SampleError("it is gone");
  };
  return source;
}

struct Replaced {
  Bytes pixels;
  std::vector<std::int64_t> indices;
  std::set<std::int64_t> reported;
  std::size_t warnings = 0;

  bool operator==(const Replaced&) const = default;
};

Replaced run_replacing(LoaderOptions options) {
  Replaced run;
  options.batch_size = 5;
  options.fields = {"image", "index", "valid", "column:label"};
  options.on_error = OnError::replace;
  options.warn = [&](const std::string& /*message*/) { ++run.warnings; };
  Loader loader(partly_broken(), {RandomResizedCrop{16}, CutMix{}}, options);
  for (int epoch = 0; epoch < 2; ++epoch) {
    std::int64_t position = 0;
    for (const Batch& batch : loader) {
      EXPECT_EQ(batch.size, 5);
      std::ranges::copy(values(batch["image"]), std::back_inserter(run.pixels));
      for (std::size_t i = 0; i < batch.size; ++i, ++position) {
        const std::int64_t index =
            run.indices.emplace_back(values<std::int64_t>(batch["index"])[i]);
        EXPECT_FALSE(kBroken.contains(index));
        EXPECT_EQ(values<std::int64_t>(batch["column:label"])[i], 100 + index);
        EXPECT_EQ(batch["valid"].host_as<bool>()[i], !kBroken.contains(position));
        EXPECT_EQ(index == position, !kBroken.contains(position));
      }
    }
  }
  for (const BadSample& bad : loader.errors()) EXPECT_TRUE(run.reported.insert(bad.index).second);
  return run;
}

class Replacing : public OnRoute {};
INSTANTIATE_TEST_SUITE_P(, Replacing, testing::ValuesIn(best_routes()), route_name);

TEST_P(Replacing, IsTheSameEverywhereAndReportsEachFileOnce) {
  const Replaced expected = run_replacing({.threads = 1});
  EXPECT_EQ(expected.reported, kBroken);
  EXPECT_EQ(expected.warnings, kBroken.size());
  EXPECT_TRUE(run_replacing({.device = device, .decode = Decode::host, .threads = 4}) == expected);
  if (device.is_host()) return;
  EXPECT_TRUE(run_replacing({.device = device, .decode = Decode::device, .threads = 3}) ==
              expected);
}

/// The first batch's images and labels, where the device flags sample `damaged`, and sample `gone`
/// can be read only `good_reads` times.
auto batch_losing(std::size_t damaged, std::size_t gone, int good_reads, const Graph& graph,
                  LoaderOptions options) {
  const auto source = noise_source(6);
  Bytes& file = source->files[damaged];
  file.erase(file.end() - 90, file.end() - 2);
  std::atomic<int> reads = 0;
  source->on_read = [&](std::size_t index) {
    if (index == gone && ++reads > good_reads) throw SampleError("it is gone");
  };
  options.dtype = DType::float32;
  options.depth = 1;
  options.on_error = OnError::replace;
  options.warn = [](const std::string& /*message*/) {};
  Loader loader(source, graph, options);
  // With no later epoch, nothing but a repair reads a sample again.
  loader.set_order(0,
                   {{0, 1, 2, 3, 4, 5}, std::vector(6 / options.batch_size, options.batch_size)});
  const Batch batch = *loader.begin();
  EXPECT_EQ(loader.errors().size(), 1);
  return std::tuple(batch["image"].shape(), values<float>(batch["image"]), values(batch["label"]));
}

TEST_P(Replacing, ReachesASampleThatProvesBadOnlyAfterTheDeviceFlagsIt) {
  if (device.is_host()) GTEST_SKIP() << "the host flags nothing";
  const auto expect_the_hosts = [&](std::size_t damaged, std::size_t gone, const Graph& graph,
                                    std::size_t rows) {
    LoaderOptions options{.batch_size = rows, .sampler = ExternalSampler{}};
    const auto expected = batch_losing(damaged, gone, 0, graph, options);
    options.device = device;
    options.decode = Decode::device;
    EXPECT_TRUE(batch_losing(damaged, gone, 1, graph, options) == expected)
        << damaged << gone << rows;
  };
  // The sample that is gone is the flagged one, or one that it is mixed with.
  for (const std::size_t gone : {0, 1, 2})
    expect_the_hosts(1, gone, {RandomResizedCrop{16}, MixUp{4, 200}}, 6);
  // Its replacement has another size, which a batch of one can take.
  expect_the_hosts(0, 0, {Resize{16}}, 1);
}

TEST(BadSamples, RaisePastMaxErrors) {
  Loader loader(partly_broken(), {CenterCrop{8}},
                {.batch_size = 5,
                 .on_error = OnError::replace,
                 .max_errors = 3,
                 .warn = [](const std::string& /*message*/) {}});
  EXPECT_TRUE(throws<SampleError>("max_errors is 3", [&] {
    for (const Batch& batch : loader) EXPECT_EQ(batch.size, 5);
  }));
}

TEST(BadSamples, ADatasetOfNothingElseDoesNotHang) {
  Loader loader(std::make_shared<MemorySource>(std::vector<Bytes>(3)), {},
                {.batch_size = 2,
                 .on_error = OnError::replace,
                 .warn = [](const std::string& /*message*/) {}});
  EXPECT_TRUE(throws<SampleError>("bad too", [&] { loader.begin(); }));
}

TEST(BadSamples, FailingStorageIsNotReplaced) {
  const auto source = noise_source(4);
  source->on_read = [](std::size_t /*index*/) { throw SourceError("the disk failed"); };
  Loader loader(source, {CenterCrop{8}}, {.batch_size = 2, .on_error = OnError::replace});
  EXPECT_TRUE(throws<SourceError>("the disk failed", [&] { loader.begin(); }));
}

std::size_t most_reads_at_once(std::size_t readers) {
  const auto source = noise_source(200);
  std::mutex mutex;
  std::size_t now = 0;
  std::size_t most = 0;
  source->on_read = [&](std::size_t /*index*/) {
    std::unique_lock lock(mutex);
    most = std::max(most, ++now);
    std::condition_variable().wait_for(lock, std::chrono::milliseconds(5));
    --now;
  };
  Loader loader(source, {CenterCrop{8}}, {.batch_size = 20, .threads = 2, .readers = readers});
  for (const Batch& batch : loader) EXPECT_EQ(batch.size, 20);
  loader.close();
  return most;
}

TEST(SlowStorage, GetsMoreReadsAtOnceUpToTheLimit) {
  EXPECT_LE(most_reads_at_once(0), 2);
  const std::size_t most = most_reads_at_once(5);
  EXPECT_GT(most, 2);
  EXPECT_LE(most, 7);
}

TEST(SlowStorage, DemandFollowsBlockedTimeOverWorkingTime) {
  detail::ReadDemand demand(2, 64);
  const auto settled = [&](double blocked_s) {
    for (int i = 0; i < 999; ++i) demand.note(blocked_s, 1e-3);
    return demand.note(blocked_s, 1e-3);
  };
  EXPECT_EQ(demand.note(0.5, 1e-3), 0) << "one long stall is not slow storage";
  EXPECT_EQ(settled(4.9e-3), 20);
  EXPECT_EQ(settled(1), 64);
  EXPECT_EQ(settled(0), 0);
}

}  // namespace
}  // namespace pinfeed::test
