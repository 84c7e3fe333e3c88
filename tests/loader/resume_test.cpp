// The Python tests cover ranks, samplers and checkpoints at length. These cover their C++ spelling.
#include "pinfeed/pinfeed.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

using IndexBatches = std::vector<std::vector<std::int64_t>>;

Loader index_loader(LoaderOptions options) {
  options.fields = {"index", "valid"};
  return {noise_source(7), {CenterCrop{8}}, std::move(options)};
}

IndexBatches take_indices(const Epoch& epoch, std::size_t most = 99) {
  IndexBatches batches;
  for (const Batch& batch : epoch) {
    batches.push_back(values<std::int64_t>(batch["index"]));
    if (batches.size() == most) break;
  }
  return batches;
}

TEST(Resume, ABatchCountsOnlyOnceItIsConfirmed) {
  Loader loader = index_loader({.batch_size = 4});
  Epoch epoch = loader.next_epoch();
  for (const std::int64_t first : {0, 4}) {  // the second ends the epoch
    const std::string before =
        first == 0 ? index_loader({.batch_size = 4}).state_dict() : loader.state_dict();
    const Epoch::Taken taken = epoch.take().value();
    EXPECT_EQ(values<std::int64_t>(taken.batch["index"])[0], first);
    EXPECT_EQ(epoch.take().value().number, taken.number);
    EXPECT_EQ(loader.state_dict(), before);
    EXPECT_EQ(loader.stats().images, first);
    EXPECT_TRUE(epoch.confirm(taken.number));
    EXPECT_FALSE(epoch.confirm(taken.number));
    EXPECT_NE(loader.state_dict(), before);
  }
  EXPECT_FALSE(epoch.take());
}

TEST(Resume, ANewEpochCanStartWithABatchThatWasNeverConfirmed) {
  Loader loader = index_loader({.batch_size = 4});
  Epoch left = loader.next_epoch();
  const std::uint64_t number = left.take().value().number;
  loader.set_epoch(0);
  EXPECT_EQ(take_indices(loader.next_epoch()), (IndexBatches{{0, 1, 2, 3}, {4, 5, 6}}));
  EXPECT_FALSE(left.confirm(number));
}

TEST(Resume, GoesOnWithTheNextBatchAndTheSavedSeed) {
  const LoaderOptions options{
      .batch_size = 2, .shuffle = true, .seed = 9, .rank = 1, .world_size = 2};
  const IndexBatches unbroken = take_indices(index_loader(options).repeat(), 7);
  for (std::size_t done = 1; done < unbroken.size(); ++done) {
    Loader first = index_loader(options);
    IndexBatches joined = take_indices(first.repeat(), done);
    Loader second = index_loader({.batch_size = 2, .shuffle = true, .rank = 1, .world_size = 2});
    take_indices(second.next_epoch(), 1);
    second.load_state_dict(first.state_dict());
    std::ranges::copy(take_indices(second.repeat(), 7 - done), std::back_inserter(joined));
    EXPECT_EQ(joined, unbroken);
  }
  EXPECT_TRUE(throws<std::invalid_argument>("not what state_dict gave",
                                            [&] { index_loader(options).load_state_dict("{"); }));
}

TEST(ExternalSampler, GivesWhatWasLastSaidOfEachEpoch) {
  Loader loader = index_loader(
      {.batch_size = 3, .sampler = ExternalSampler{"mine"}, .rank = 1, .world_size = 4});
  EXPECT_TRUE(throws<std::logic_error>("epoch 0", [&] { loader.begin(); }));
  loader.set_order(0, {{6, 5, 4, 3}});
  loader.set_order(1, {{0, 0}});
  EXPECT_EQ(loader.size(), 2);
  EXPECT_EQ(take_indices(loader.next_epoch()), (IndexBatches{{6, 5, 4}, {3}}));
  loader.set_order(1, {{1, 2, 3, 4}, {1, 3}});
  EXPECT_EQ(take_indices(loader.next_epoch()), (IndexBatches{{1}, {2, 3, 4}}));
  EXPECT_TRUE(throws<std::invalid_argument>("batch of 4", [&] {
    loader.set_order(2, {{1, 2, 3, 4}, {4}});
  }));
}

}  // namespace
}  // namespace pinfeed::test
