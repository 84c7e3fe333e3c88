// What batches hold, and which epoch they come from.
#include <random>
#include <stdexcept>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

using Indices = std::vector<std::int64_t>;

std::vector<Bytes> run_epoch(Loader& loader) {
  std::vector<Bytes> batches;
  for (const Batch& batch : loader) batches.push_back(values(batch["image"]));
  return batches;
}

class Loaders : public OnRoute {
 protected:
  Loader make(LoaderOptions options, const Graph& graph = {RandomResizedCrop{16}}) const {
    options.device = device;
    options.transfer = transfer;
    return {source, graph, options};
  }
  /// A loader on the host with one thread, fresh for each epoch.
  std::vector<Bytes> expected(std::uint64_t epoch) const {
    Loader loader(source, {RandomResizedCrop{16}},
                  {.batch_size = 4, .shuffle = true, .threads = 1});
    loader.set_epoch(epoch);
    return run_epoch(loader);
  }

  std::shared_ptr<MemorySource> source = noise_source(18);
};
INSTANTIATE_TEST_SUITE_P(, Loaders, testing::ValuesIn(every_route()), route_name);

TEST_P(Loaders, EveryFieldOfARowDescribesTheSameSample) {
  Loader loader = make({.batch_size = 4,
                        .shuffle = true,
                        .fields = {"image", "label", "index", "name", "crop"},
                        .layout = Layout::nhwc,
                        .threads = 3},
                       {RandomCrop{{9, 11}}});
  std::size_t samples = 0;
  for (const Batch& batch : loader) {
    const std::vector<int> crops = values<int>(batch["crop"]);
    Bytes pixels;
    for (std::size_t row = 0; row < batch.size; ++row, ++samples) {
      const std::int64_t index = values<std::int64_t>(batch["index"])[row];
      EXPECT_EQ(values<std::int64_t>(batch["label"])[row], 100 + index);
      EXPECT_EQ(batch.text("name")[row], source->name(index));
      const Picture part =
          reference_decode(source->files[index]).crop({crops[4 * row], crops[4 * row + 1], 11, 9});
      pixels.insert(pixels.end(), part.rgb.begin(), part.rgb.end());
    }
    EXPECT_TRUE(values(batch["image"]) == pixels);
    EXPECT_EQ(batch["image"].device().info().id, device.info().id);
  }
  EXPECT_EQ(samples, 18U);
}

TEST_P(Loaders, ThreadsAndDepthDoNotChangeTheBytes) {
  for (const std::size_t threads : {1, 2, 7}) {
    for (const std::size_t depth : {1, 3, 12}) {
      Loader loader = make({.batch_size = 4, .shuffle = true, .threads = threads, .depth = depth});
      for (int epoch = 0; epoch < 2; ++epoch) {
        EXPECT_TRUE(run_epoch(loader) == expected(epoch)) << threads << " threads, depth " << depth;
      }
    }
  }
}

TEST_P(Loaders, RandomBreaksAndSeeksAlwaysLandOnTheRightBatch) {
  std::vector<std::vector<Bytes>> epochs(6);
  for (std::size_t epoch = 0; epoch < epochs.size(); ++epoch) epochs[epoch] = expected(epoch);
  Loader loader = make({.batch_size = 4, .shuffle = true, .threads = 3});
  std::mt19937 random(0);
  std::size_t epoch = 0;
  for (int round = 0; round < 100; ++round, ++epoch) {
    if (epoch == epochs.size() || random() % 2 == 0) {
      epoch = random() % epochs.size();
      loader.set_epoch(epoch);
    }
    Epoch run = loader.next_epoch();
    for (std::size_t step = 0, steps = 1 + random() % 5; step < steps; ++step) {
      ASSERT_TRUE(values(run.next().value()["image"]) == epochs[epoch][step]) << "round " << round;
    }
  }
}

TEST_P(Loaders, KeptBatchesOutliveLaterEpochsAndTheLoader) {
  std::vector<Batch> kept;
  {
    Loader loader = make({.batch_size = 4, .shuffle = true});
    for (const Batch& batch : loader) kept.push_back(batch);
    run_epoch(loader);
  }
  const std::vector<Bytes> first = expected(0);
  ASSERT_EQ(kept.size(), first.size());
  for (std::size_t i = 0; i < kept.size(); ++i) EXPECT_TRUE(values(kept[i]["image"]) == first[i]);
}

TEST_P(Loaders, ABadSampleThrowsInItsTurnAndTheEpochGoesOn) {
  source->files[5].resize(source->files[5].size() - 100);
  Loader loader = make({.batch_size = 4, .fields = {"image", "index"}, .threads = 3});
  for (int epoch = 0; epoch < 2; ++epoch) {
    Epoch run = loader.next_epoch();
    EXPECT_EQ(values<std::int64_t>(run.next().value()["index"]), (Indices{0, 1, 2, 3}));
    EXPECT_TRUE(throws<SampleError>("memory-5 (sample 5)", [&] { run.next(); }));
    EXPECT_EQ(values<std::int64_t>(run.next().value()["index"]), (Indices{8, 9, 10, 11}));
  }
}

TEST_P(Loaders, TheFirstOfSeveralBadSamplesIsTheOneReported) {
  for (const int index : {1, 2, 3}) source->files[index].resize(index == 1 ? 700 : 0);
  Loader loader = make({.batch_size = 4, .threads = 4});
  for (int epoch = 0; epoch < 20; ++epoch) {
    ASSERT_TRUE(throws<SampleError>("memory-1 ", [&] { loader.next_epoch().next(); }));
  }
}

TEST_P(Loaders, AStorageFailureIsNotABadSample) {
  source->on_read = [](std::size_t) { throw SourceError("the disk is gone"); };
  Loader loader = make({.batch_size = 1, .depth = 1});
  EXPECT_TRUE(throws<SourceError>("the disk is gone", [&] { loader.next_epoch().next(); }));
}

TEST_P(Loaders, StatsCountDeliveredBatchesOnly) {
  Loader loader = make({.batch_size = 4});
  EXPECT_EQ(loader.stats().images, 0U);
  run_epoch(loader);
  loader.next_epoch().next();
  const LoaderStats stats = loader.stats();
  EXPECT_EQ(stats.batches, 6U);
  EXPECT_EQ(stats.images, 22U);
  EXPECT_EQ(stats.decoded_on_host + stats.decoded_on_device, 22U);
  EXPECT_GT(stats.host_stage_s.at("decode"), 0);
}

TEST(Loader, ASourceNeedsOnlySizeAndRead) {
  struct Bare : Source {
    std::size_t size() const override { return 2; }
    void read(std::size_t /*index*/, Sample& sample) const override { sample.bytes = jpeg; }
    Bytes jpeg = make_jpeg({.size = {5, 7}});
  };
  Loader loader(std::make_shared<Bare>(), Graph(), {.batch_size = 2, .layout = Layout::nhwc});
  const Batch batch = loader.next_epoch().next().value();
  ASSERT_EQ(batch.fields.size(), 1U);
  EXPECT_EQ(batch["image"].shape(), (Shape{2, 5, 7, 3}));
  EXPECT_TRUE(throws<std::invalid_argument>("label", [&] { batch["label"]; }));
  EXPECT_TRUE(throws<std::invalid_argument>("image", [&] { batch.text("image"); }));
}

TEST(Loader, ColumnsKeepTheirTypes) {
  struct Table : MemorySource {
    Table() : MemorySource(noise_source(2)->files) {}
    std::vector<std::string> columns() const override { return {"label", "weight", "text", "row"}; }
    void read(std::size_t index, Sample& sample) const override {
      MemorySource::read(index, sample);
      sample.columns["weight"] = 0.5 + static_cast<double>(index);
      sample.columns["text"] = std::string(index + 1, 'a');
      sample.columns["row"] = std::vector<float>{7, static_cast<float>(index)};
    }
  };
  Loader loader(std::make_shared<Table>(), {CenterCrop{4}},
                {.batch_size = 2, .fields = {"column:weight", "column:text", "column:row"}});
  const Batch batch = loader.next_epoch().next().value();
  EXPECT_EQ(values<float>(batch["column:weight"]), (std::vector<float>{0.5, 1.5}));
  EXPECT_EQ(batch.text("column:text"), (std::vector<std::string>{"a", "aa"}));
  EXPECT_EQ(batch["column:row"].shape(), (Shape{2, 2}));
  EXPECT_EQ(values<float>(batch["column:row"]), (std::vector<float>{7, 0, 7, 1}));
}

TEST(Loader, AnEpochThatDropsItsOnlyBatchIsWarnedOfOnce) {
  std::vector<std::string> warnings;
  Loader loader(noise_source(3), {CenterCrop{4}},
                {.batch_size = 4,
                 .last_batch = LastBatch::drop,
                 .warn = [&](const std::string& warning) { warnings.push_back(warning); }});
  EXPECT_TRUE(run_epoch(loader).empty());
  EXPECT_TRUE(run_epoch(loader).empty());
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(warnings[0].starts_with("an epoch has no batch")) << warnings[0];
}

TEST(Loader, WrongOptionsAreNamed) {
  const auto names = [](const char* words, const LoaderOptions& options) {
    return throws<std::invalid_argument>(words, [&] { Loader(noise_source(1), Graph(), options); });
  };
  EXPECT_TRUE(names("batch_size", {}));
  EXPECT_TRUE(names("depth", {.batch_size = 1, .depth = 0}));
  EXPECT_TRUE(names("lable", {.batch_size = 1, .fields = {"lable"}}));
  EXPECT_TRUE(names("age", {.batch_size = 1, .fields = {"column:age"}}));
  EXPECT_TRUE(names("dtype", {.batch_size = 1, .dtype = DType::int64}));
  EXPECT_THROW(Loader(nullptr, Graph(), {.batch_size = 1}), std::invalid_argument);
}

}  // namespace
}  // namespace pinfeed::test
