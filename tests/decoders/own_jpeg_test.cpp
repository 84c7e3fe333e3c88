// The host's own JPEG decoders give libjpeg-turbo's pixels, or leave the file to it.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "decoders/jpeg/baseline/decoder.h"
#include "decoders/jpeg/libjpeg.h"
#include "decoders/jpeg/progressive/decoder.h"
#include "pinfeed/random.h"
#include "tests/support/jpeg.h"

namespace pinfeed::test {
namespace {

/// The parameter says whether the files are progressive.
class OwnJpeg : public testing::TestWithParam<bool> {
 protected:
  Bytes any_file() {
    // Some are wider than a run of the colour conversion.
    const Size size =
        random.chance(0.02) ? Size(20, 1100) : Size(random.between(1, 90), random.between(1, 150));
    return make_jpeg({.size = size,
                      .seed = random.bits(),
                      .space = random.chance(0.15) ? Space::gray : Space::ycbcr,
                      .across = random.between(1, 2),
                      .down = random.between(1, 2),
                      .progressive = GetParam(),
                      .restart = random.chance(0.3) ? random.between(1, 20) : 0,
                      .content = static_cast<Content>(random.below(3)),
                      .quality = random.chance(0.2) ? 100 : random.between(5, 99),
                      .optimize = random.chance(0.5),
                      .table_pairs = random.between(1, 3),
                      .random_scans = random.chance(0.7)});
  }

  /// Compares a random region. Returns false if the decoder declined.
  bool agrees(const Bytes& file) {
    const detail::JpegHeader header = detail::read_jpeg_header(file);
    const Size size = header.size;
    Rect region = Rect::of(size);
    if (random.chance(0.8)) {
      region = {random.between(0, size.width - 1), random.between(0, size.height - 1)};
      region.width = random.between(1, size.width - region.x);
      region.height = random.between(1, size.height - region.y);
    }
    const std::optional<ImageView> ours = GetParam()
                                              ? progressive.decode(file, header, region, buffer)
                                              : baseline.decode(file, header, region, buffer);
    if (!ours) return false;
    const ImageView theirs = detail::decode_jpeg(file, header, region, other_buffer);
    int differences = 0;
    for (int y = 0; y < region.height; ++y) {
      for (int x = 0; x < region.width; ++x)
        differences += (ours->row(y)[x] ^ theirs.row(y)[x]) << 8 != 0 ? 1 : 0;
    }
    EXPECT_EQ(differences, 0);
    return true;
  }

  Random random{1};
  detail::BaselineDecoder baseline;
  detail::ProgressiveDecoder progressive;
  ImageBuffer buffer;
  ImageBuffer other_buffer;
};

INSTANTIATE_TEST_SUITE_P(, OwnJpeg, testing::Bool(),
                         [](const auto& run) { return run.param ? "progressive" : "baseline"; });

TEST_P(OwnJpeg, TakesEverySoundFileOnEveryVectorTarget) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int i = 0; i < 200; ++i) EXPECT_TRUE(agrees(any_file())) << hwy::TargetName(target) << i;
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(OwnJpeg, AgreesOnDamagedScansOrDeclines) {
  constexpr int kFiles = 300;
  constexpr int kDamages = 8;
  int taken = 0;
  for (int i = 0; i < kFiles; ++i) {
    const Bytes sound = any_file();
    const auto start = static_cast<int>(detail::read_jpeg_header(sound).scan_offset);
    for (int damage = 0; damage < kDamages; ++damage) {
      Bytes file = sound;
      const auto at = file.begin() + random.between(start, static_cast<int>(file.size()) - 3);
      if (damage == 0) file.erase(at, file.end() - 2);
      if (damage == 1) file.erase(at, file.end());
      if (damage == 2) file.erase(at);
      if (damage == 3)
        file.insert(at, {0xff, static_cast<std::uint8_t>(random.between(0xd0, 0xd9))});
      if (damage == 4) file.insert(at, {0xff, 0xff, 0});
      if (damage > 4) *at ^= 1 << random.between(0, 7);
      taken += agrees(file) ? 1 : 0;
    }
  }
  EXPECT_GT(taken, kFiles);
  EXPECT_LT(taken, kFiles * (kDamages - 1));
}

}  // namespace
}  // namespace pinfeed::test
