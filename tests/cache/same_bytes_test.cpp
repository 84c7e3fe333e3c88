// In every tier and on every device, a cache gives the bytes and the errors of a host without one.

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "decoders/jpeg/header.h"
#include "pinfeed/pinfeed.h"
#include "tests/support/both_decoders.h"
#include "tests/support/failing_device.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test::cached {
namespace {

class CachedSamples : public BothDecoders {
 protected:
  ~CachedSamples() override { std::filesystem::remove_all(folder); }

  std::vector<Cache> each_tier() const {
    std::vector<Cache> tiers{{.memory = 32 << 20}, {.disk = 32 << 20, .folder = folder}};
    if (!device.is_host()) tiers.push_back({.device = 32 << 20});
    return tiers;
  }

  /// Baseline and progressive ones of every kind, and some that only libjpeg-turbo decodes.
  Bytes draw_file(int longest_side) {
    JpegSpec spec = draw_spec({draw(1, longest_side), draw(1, longest_side)});
    spec.progressive = draw(0, 2) == 0;
    spec.random_scans = draw(0, 1) == 0;
    if (draw(0, 9) == 0) {
      spec = {.size = spec.size,
              .seed = spec.seed,
              .space = draw(0, 1) == 0 ? Space::cmyk : Space::rgb,
              .across = 1,
              .down = 1};
    }
    return make_jpeg(spec);
  }

  void damage(Bytes& file) {
    const detail::JpegHeader header = detail::read_jpeg_header(file);
    const auto at = file.begin() +
                    draw(static_cast<int>(header.scan_offset), static_cast<int>(file.size()) - 3);
    switch (draw(0, 5)) {
      case 0:
        return void(file.erase(at, file.end()));
      case 1:
        return void(file.erase(at, file.end() - 2));
      case 2:
        return void(file.insert(at, {0xff, static_cast<std::uint8_t>(draw(0xcf, 0xda))}));
      case 3:  // values past the range in which libjpeg-turbo's own paths agree
        return void(std::fill_n(&file[header.quantizers[0].data() - file.data()], 64, 255));
      default:
        *at ^= 1 << draw(0, 7);
    }
  }

  const Graph crop{RandomResizedCrop{.size = 24, .scale = {0.02, 1}}};
  const std::filesystem::path folder = testing::TempDir() + "samples-" + std::to_string(getpid());
};

INSTANTIATE_TEST_SUITE_P(, CachedSamples, testing::ValuesIn(best_routes()), route_name);

TEST_P(CachedSamples, SoundFilesOfEveryKindAreKeptAndGiveTheSameBytes) {
  std::vector<Bytes> files(96);
  for (std::size_t i = 0; i < files.size(); ++i) files[i] = draw_file(i % 16 == 0 ? 400 : 90);
  for (const Cache& cache : each_tier()) {
    const auto [stats, errors] = compare(files, crop, {.batch_size = 16, .cache = cache}, 3);
    EXPECT_EQ(errors, 0U);
    EXPECT_GE(stats.cache_hits, 2 * files.size() - 8);  // the device flags a few of the noisiest
  }
}

TEST_P(CachedSamples, DamagedFilesGiveTheSameBytesAndErrors) {
  std::vector<Bytes> files(120);
  for (Bytes& file : files) damage(file = draw_file(70));
  for (const Cache& cache : each_tier()) {
    const auto [stats, errors] = compare(files, crop, {.batch_size = 2, .cache = cache}, 3);
    EXPECT_GT(errors, 0U);
    EXPECT_GT(stats.cache_hits, 50U);
    compare(files, crop, {.batch_size = 20, .allow_truncated = true, .cache = cache}, 3);
  }
}

TEST_P(CachedSamples, TiersThatAreEachTooSmallAddUp) {
  std::vector<Bytes> files;
  for (std::uint64_t i = 0; i < 64; ++i) files.push_back(make_jpeg({.size = 160, .seed = i}));
  const std::size_t quarter = 16 * files[0].size();
  const Cache cache{quarter, device.is_host() ? 0 : quarter, quarter, folder};
  const LoaderStats stats = compare(files, crop, {.batch_size = 8, .cache = cache}, 3).stats;
  const double share = static_cast<double>(stats.cache_hits) / 128;
  EXPECT_NEAR(share, device.is_host() ? 0.42 : 0.65, 0.1);
  EXPECT_LE(stats.cache_bytes.memory, cache.memory);
  EXPECT_LE(stats.cache_bytes.device, cache.device);
  EXPECT_LE(stats.cache_bytes.disk, cache.disk);
}

// It is here for ThreadSanitizer too: claims are made, waited for, dropped and finished at once.
TEST_P(CachedSamples, LoadersThatShareACacheAndSeekAtAnyMomentKeepTheirBytes) {
  const auto source = noise_source(24);
  damage(source->files[5]);
  source->files[7] = make_jpeg({.size = 40, .progressive = true});
  source->files[9].clear();
  LoaderOptions options{.batch_size = 4,
                        .shuffle = true,
                        .tuning = Tuning::off,
                        .threads = 3,
                        .on_error = OnError::replace};
  std::vector<Bytes> expected;
  Loader plain(source, crop, options);
  for (int epoch = 0; epoch < 3; ++epoch) {
    for (const Batch& batch : plain) expected.push_back(values(batch["image"]));
  }

  options.decode = device.is_host() ? Decode::host : Decode::device;
  options.cache = {30'000, device.is_host() ? 0U : 8'000U, 60'000, folder};
  const auto wander = [&](unsigned seed) {
    std::mt19937 random(seed);
    LoaderOptions own = options;
    own.device = device.with_new_queue();
    for (int life = 0; life < 3; ++life) {
      Loader loader(source, crop, own);
      for (int seek = 0; seek < 6; ++seek) {
        const std::size_t number = random() % 3;
        loader.set_epoch(number);
        Epoch epoch = loader.next_epoch();
        for (std::size_t step = 0, steps = 1 + random() % 6; step < steps; ++step) {
          ASSERT_EQ(values(epoch.next().value()["image"]), expected[6 * number + step]);
        }
      }
      EXPECT_GT(loader.stats().cache_hits, 0U);
    }
  };
  const std::jthread rival(wander, 1);
  wander(2);
}

TEST_P(CachedSamples, AnEntryMayLieAcrossTwoPinnedChunks) {
  if (device.info().kind != DeviceKind::cuda) GTEST_SKIP() << "only CUDA minds where chunks end";
  constexpr std::size_t kFirstChunk = 64 << 20;
  const Bytes file = make_jpeg({.size = {1200, 1200}, .quality = 90});
  std::vector<Bytes> files(kFirstChunk / file.size() + 4, file);
  for (std::size_t i = 0; i < files.size(); ++i) {  // a comment makes each a file of its own
    files[i].insert(files[i].begin() + 2, {0xff, 0xfe, 0, 3, static_cast<std::uint8_t>(i)});
  }
  const auto [stats, errors] =
      compare(files, crop, {.batch_size = 4, .cache = {.memory = 2 * kFirstChunk}}, 2);
  EXPECT_EQ(errors, 0U);
  EXPECT_EQ(stats.cache_hits, files.size());
}

TEST_P(CachedSamples, MemoryThatCannotBePinnedCostsNoBatch) {
  if (device.is_host()) return;
  const auto source = noise_source(8);
  LoaderOptions options{.batch_size = 8, .tuning = Tuning::off};
  Loader plain(source, {Resize{Size(9)}}, options);
  const Bytes expected = values(plain.next_epoch().next().value()["image"]);

  for (const int borrows_that_pass : {0, 1}) {  // the first only probes the driver
    FailingDevice failing(device);
    failing.fail("borrow", borrows_that_pass, false);
    options.device = failing.device();
    options.decode = Decode::device;
    options.cache = {.memory = 1 << 20};
    Loader loader(source, {Resize{Size(9)}}, options);
    for (int epoch = 0; epoch < 2; ++epoch) {
      EXPECT_EQ(values(loader.next_epoch().next().value()["image"]), expected);
    }
    // A driver that fails the probe is asked for no more.
    EXPECT_TRUE(failing.mend() || borrows_that_pass == 1);
    EXPECT_EQ(loader.stats().decoded_on_device, 16U);
    EXPECT_EQ(loader.stats().cache_hits, 8U);
  }
}

}  // namespace
}  // namespace pinfeed::test::cached
