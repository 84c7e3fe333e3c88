// Loaders that share a device, and threads that share a loader.
#include <algorithm>
#include <future>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test {
namespace {

class SharedLoaders : public OnRoute {
 protected:
  Loader make(const Device& on, std::uint64_t seed) const {
    return {source,
            {RandomResizedCrop{8}},
            {.batch_size = 4,
             .shuffle = true,
             .seed = seed,
             .device = on,
             .decode = on.is_host() ? Decode::host : Decode::device,
             .threads = 2}};
  }

  static std::vector<Bytes> take(Epoch& epoch, std::size_t count) {
    std::vector<Bytes> batches;
    while (batches.size() < count) batches.push_back(values(epoch.next().value()["image"]));
    return batches;
  }
  std::vector<Bytes> run(const Device& on, std::uint64_t seed, std::size_t count) const {
    Loader loader = make(on, seed);
    Epoch epochs = loader.repeat();
    return take(epochs, count);
  }

  std::shared_ptr<MemorySource> source = noise_source(12);
};
INSTANTIATE_TEST_SUITE_P(, SharedLoaders, testing::ValuesIn(best_routes()), route_name);

TEST_P(SharedLoaders, TwoOnOneQueueEachGiveTheirOwnBytesWhileOthersComeAndGo) {
  auto first = std::async(std::launch::async, [&] { return run(device, 1, 30); });
  auto second = std::async(std::launch::async, [&] { return run(device, 2, 30); });
  for (int round = 0; round < 10; ++round) EXPECT_EQ(run(device, 3, 1), run(Device(), 3, 1));
  EXPECT_EQ(first.get(), run(Device(), 1, 30));
  EXPECT_EQ(second.get(), run(Device(), 2, 30));
}

TEST_P(SharedLoaders, TwoThreadsOnOneIteratorGetEachBatchOnce) {
  Loader loader = make(device, 1);
  Epoch epochs = loader.repeat();
  auto rival = std::async(std::launch::async, [&] { return take(epochs, 15); });
  std::vector<Bytes> got = take(epochs, 15);
  for (const Bytes& batch : rival.get()) got.push_back(batch);
  EXPECT_TRUE(std::ranges::is_permutation(got, run(Device(), 1, 30)));
}

// The leak checker sees a single byte here; tests/python/loader/test_leaks.py has the large counts.
TEST_P(SharedLoaders, AbandonedEpochsAndFailedDecodesLeaveTheNextEpochWhole) {
  const std::vector<Bytes> expected = run(Device(), 1, 3);
  source->files.push_back(source->files[0]);
  source->files.back().resize(source->files.back().size() / 2);
  source->files.push_back({0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n', 0, 0, 0, 13, 'I', 'H'});
  source->files.push_back({'R', 'I', 'F', 'F', 8, 0, 0, 0, 'W', 'E', 'B', 'P', 'V', 'P', '8', ' '});
  Loader failing(source, {CenterCrop{8}},
                 {.batch_size = 3, .sampler = IndexSampler{{12, 13, 14}}, .device = device});
  for (int round = 0; round < 20; ++round) {
    EXPECT_THROW(failing.next_epoch().next(), SampleError);
  }
  failing.close();

  source->files.resize(12);
  Loader loader = make(device, 1);
  for (int round = 0; round < 100; ++round) loader.next_epoch().next();
  loader.set_epoch(0);
  Epoch epoch = loader.next_epoch();
  EXPECT_EQ(take(epoch, 3), expected);
}

}  // namespace
}  // namespace pinfeed::test
