// What the loader's threads do while a read is stuck, and how they end.
#include <atomic>
#include <chrono>
#include <future>
#include <random>
#include <stdexcept>
#include <thread>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

using namespace std::chrono_literals;

template <class Condition>
bool eventually(Condition condition) {
  for (int i = 0; i < 3000 && !condition(); ++i) std::this_thread::sleep_for(1ms);
  return condition();
}

class LoaderThreads : public OnRoute {
 protected:
  LoaderThreads() {
    source->on_read = [this](std::size_t index) {
      ++reads;
      if (eventually([&] { return index != 0 || !first_is_stuck; })) return;
      first_is_stuck = false;
      ADD_FAILURE() << "a call that should have returned is waiting for the stuck read";
    };
  }
  Loader make() const {
    return {source,
            {CenterCrop{8}},
            {.batch_size = 4,
             .fields = {"image", "index"},
             .device = device,
             .transfer = transfer,
             .threads = 3}};
  }

  std::atomic<int> reads = 0;
  std::atomic<bool> first_is_stuck = false;
  std::shared_ptr<MemorySource> source = noise_source(12);
};
INSTANTIATE_TEST_SUITE_P(, LoaderThreads, testing::ValuesIn(every_route()), route_name);

TEST_P(LoaderThreads, ASlowSampleDelaysOnlyItsOwnBatch) {
  first_is_stuck = true;
  Loader loader = make();
  auto batch = std::async(std::launch::async, [&] { return loader.next_epoch().next(); });
  EXPECT_TRUE(eventually([&] { return reads >= 12; }));
  EXPECT_EQ(batch.wait_for(0s), std::future_status::timeout);
  first_is_stuck = false;
  EXPECT_EQ(values<std::int64_t>(batch.get().value()["index"])[0], 0);
}

TEST_P(LoaderThreads, PrefetchCrossesTheEpochsEndAndIsBounded) {
  Loader loader = make();
  for (const Batch& batch : loader) EXPECT_EQ(batch.size, 4U);
  EXPECT_TRUE(eventually([&] { return reads >= 12 + 12; }));
  std::this_thread::sleep_for(50ms);
  EXPECT_LE(reads, 12 + 3 * 12);
}

TEST_P(LoaderThreads, ASeekToWherePrefetchStandsReadsNothingTwice) {
  Loader loader = make();
  for (int epoch = 0; epoch < 20; ++epoch) {
    loader.set_epoch(epoch);
    for (const Batch& batch : loader) EXPECT_EQ(batch.size, 4U);
    ASSERT_TRUE(eventually([&] { return reads >= 12 * (epoch + 2); }));
  }
  EXPECT_LE(reads, 12 * (20 + 3));
}

TEST_P(LoaderThreads, AnInterruptedWaitLosesNoBatch) {
  first_is_stuck = true;
  Loader loader = make();
  Epoch epoch = loader.next_epoch();
  EXPECT_TRUE(throws<Error>("interrupt", [&] { epoch.next([] { throw Error("interrupt"); }); }));
  first_is_stuck = false;
  EXPECT_EQ(values<std::int64_t>(epoch.next().value()["index"])[0], 0);
}

TEST_P(LoaderThreads, ASeekBehindAStuckReadCanBeInterrupted) {
  first_is_stuck = true;
  Loader loader = make();
  const auto interrupted = [&] { loader.next_epoch().next([] { throw Error("interrupt"); }); };
  EXPECT_TRUE(throws<Error>("interrupt", interrupted));
  loader.set_epoch(5);
  EXPECT_TRUE(throws<Error>("interrupt", interrupted));
  first_is_stuck = false;
}

TEST_P(LoaderThreads, ACloseBehindAStuckReadCanBeInterrupted) {
  first_is_stuck = true;
  {
    Loader loader = make();
    const auto interrupt_later = [&] {
      if (reads > 3) throw Error("interrupt");
    };
    EXPECT_TRUE(throws<Error>("interrupt", [&] { loader.next_epoch().next(interrupt_later); }));
    EXPECT_TRUE(throws<Error>("interrupt", [&] { loader.close(interrupt_later); }));
    EXPECT_TRUE(throws<std::logic_error>("closed", [&] { loader.next_epoch().next(); }));
  }
  const std::weak_ptr<Source> held = std::exchange(source, nullptr);
  EXPECT_FALSE(held.expired());
  first_is_stuck = false;
  EXPECT_TRUE(eventually([&] { return held.expired(); }));
}

TEST_P(LoaderThreads, CloseFromAnotherThreadEndsAWait) {
  first_is_stuck = true;
  Loader loader = make();
  auto batch = std::async(std::launch::async, [&] { return loader.next_epoch().next(); });
  EXPECT_TRUE(eventually([&] { return reads > 0; }));
  const std::jthread closer([&] { loader.close(); });
  EXPECT_TRUE(throws<std::logic_error>("closed", [&] { batch.get(); }));
  first_is_stuck = false;
}

TEST_P(LoaderThreads, NothingIsReadAfterCloseAtAnyMoment) {
  std::mt19937 random(0);
  for (int round = 0; round < 30; ++round) {
    Loader loader = make();
    Epoch epoch = loader.next_epoch();
    for (auto steps = random() % 4; steps > 0; --steps) epoch.next();
    {
      const std::jthread rival([&] { loader.close(); });
      loader.close();
    }
    const int at_close = reads;
    std::this_thread::sleep_for(1ms);
    ASSERT_EQ(reads, at_close);
    ASSERT_THROW(loader.next_epoch().next(), std::logic_error);
  }
}

TEST_P(LoaderThreads, AnEpochThatOutlivesItsLoaderThrows) {
  std::optional<Loader> loader = make();
  Epoch epoch = loader->next_epoch();
  epoch.next();
  loader.reset();
  EXPECT_THROW(epoch.next(), std::logic_error);
}

TEST_P(LoaderThreads, RivalConsumersGetWholeBatchesOrAStaleEpoch) {
  Loader loader = make();
  std::atomic<std::uint64_t> delivered = 0;
  const auto consume = [&] {
    for (int round = 0; round < 30; ++round) {
      try {
        for (const Batch& batch : loader) {
          ++delivered;
          const auto indices = values<std::int64_t>(batch["index"]);
          EXPECT_EQ(indices[3], indices[0] + 3);
        }
      } catch (const std::logic_error&) {
        loader.set_epoch(loader.epoch() + loader.stats().batches % 3);
      }
    }
  };
  {
    const std::jthread rival(consume);
    consume();
  }
  EXPECT_GT(delivered, 0U);
  EXPECT_EQ(loader.stats().batches, delivered);
}

}  // namespace
}  // namespace pinfeed::test
