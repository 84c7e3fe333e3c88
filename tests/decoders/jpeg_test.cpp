#include "tests/support/jpeg.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "pinfeed/error.h"
#include "pinfeed/image.h"
#include "pinfeed/loader.h"
#include "pinfeed/operators/geometry.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

Picture decode_whole(const Bytes& jpeg, const DecodeOptions& options = {}) {
  ImageBuffer buffer;
  const ImageView view = decode(jpeg, buffer, options);
  Picture picture{view.size, {}};
  for (int y = 0; y < view.size.height; ++y) {
    for (int x = 0; x < view.size.width; ++x) {
      for (const int shift : {0, 8, 16}) picture.rgb.push_back(view.row(y)[x] >> shift & 255);
    }
  }
  return picture;
}

/// Takes any rectangle, down to a single pixel.
struct AnyCrop {
  static constexpr std::string_view name = "AnyCrop";

  void outline(Outline& outline) const { outline.size.reset(); }
  void plan(Plan& plan, Random& random) const {
    const Size size = plan.size();
    const int x = random.between(0, size.width - 1);
    const int y = random.between(0, size.height - 1);
    plan.crop({x, y, random.between(1, size.width - x), random.between(1, size.height - y)});
  }
};

std::vector<JpegSpec> every_coding() {
  std::mt19937 random(0);
  const auto up_to = [&](unsigned most) { return static_cast<int>(1 + random() % most); };
  const std::pair<int, int> samplings[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}};
  std::vector<JpegSpec> specs;
  for (const Space space : {Space::ycbcr, Space::rgb, Space::gray, Space::cmyk, Space::ycck}) {
    for (const auto& [across, down] : samplings) {
      // An MCU holds at most ten blocks.
      if (space >= Space::cmyk && across * down > 4) continue;
      for (const bool progressive : {false, true}) {
        for (const unsigned most : {6, 20, 90}) {
          specs.push_back({.size = {up_to(most), up_to(most)},
                           .seed = random(),
                           .space = space,
                           .across = across,
                           .down = down,
                           .progressive = progressive,
                           .restart = up_to(4) - 1,
                           .orientation = up_to(8)});
        }
      }
    }
  }
  return specs;
}

std::string describe(const JpegSpec& spec) {
  return (testing::Message() << spec.size.width << "x" << spec.size.height << ", space "
                             << static_cast<int>(spec.space) << ", sampling " << spec.across << "x"
                             << spec.down << ", progressive " << spec.progressive
                             << ", orientation " << spec.orientation)
      .GetString();
}

TEST(Jpeg, AWholeDecodeIsLibjpegTurbosTurnedUpright) {
  for (const JpegSpec& spec : every_coding()) {
    if (spec.space >= Space::cmyk) continue;  // the Python tests compare inks with Pillow
    const Bytes jpeg = make_jpeg(spec);
    const Picture stored = reference_decode(jpeg);
    EXPECT_TRUE(decode_whole(jpeg) == stored.upright(spec.orientation)) << describe(spec);
    EXPECT_TRUE(decode_whole(jpeg, {.exif_orientation = false}) == stored) << describe(spec);
  }
}

TEST(Jpeg, AnyRegionHasThePixelsOfAWholeDecode) {
  const std::vector<JpegSpec> specs = every_coding();
  std::vector<Bytes> files;
  std::vector<Picture> wholes;
  wholes.reserve(specs.size());
  for (const JpegSpec& spec : specs) {
    wholes.push_back(decode_whole(files.emplace_back(make_jpeg(spec))));
  }
  Loader loader(std::make_shared<MemorySource>(files), {AnyCrop{}},
                {.batch_size = 1, .fields = {"image", "crop"}, .layout = Layout::nhwc});
  for (int epoch = 0; epoch < 12; ++epoch) {
    std::size_t index = 0;
    for (const Batch& batch : loader) {
      const std::vector<int> crop = values<int>(batch["crop"]);
      const Picture part = wholes[index].crop({crop[0], crop[1], crop[2], crop[3]});
      ASSERT_TRUE(values(batch["image"]) == part.rgb)
          << describe(specs[index]) << ", region " << testing::PrintToString(crop);
      ++index;
    }
    ASSERT_EQ(index, specs.size());
  }
}

TEST(Jpeg, AFileCutAnywhereInItsHeaderOrScansIsABadSample) {
  for (const bool progressive : {false, true}) {
    const Bytes jpeg = make_jpeg({.size = 24, .progressive = progressive, .orientation = 6});
    for (auto end = jpeg.begin(); end < jpeg.end() - 2; ++end) {
      EXPECT_THROW(decode_whole({jpeg.begin(), end}), SampleError) << end - jpeg.begin();
    }
  }
}

TEST(Jpeg, ADamagedFileIsRefusedOrDecodedAndLeavesNoTrace) {
  const Bytes good = make_jpeg({.size = 40});
  const Picture expected = reference_decode(good);
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 600; ++trial) {
    Bytes jpeg = make_jpeg({.size = 17, .progressive = trial % 2 == 0, .orientation = 8});
    for (int i = 0; i < 3; ++i) jpeg[random() % jpeg.size()] = static_cast<std::uint8_t>(random());
    try {
      decode_whole(jpeg, {.allow_truncated = trial % 3 == 0, .max_pixels = 10'000});
    } catch (const SampleError&) {
      ++refused;
    }
    ASSERT_TRUE(decode_whole(good) == expected) << "trial " << trial;
  }
  EXPECT_GT(refused, 0);
}

TEST(Jpeg, MaxPixelsIsTheLargestAreaAllowed) {
  const Bytes jpeg = make_jpeg({.size = {10, 20}});
  EXPECT_EQ(decode_whole(jpeg, {.max_pixels = 200}).size, Size(10, 20));
  EXPECT_TRUE(throws<SampleError>("max_pixels", [&] { decode_whole(jpeg, {.max_pixels = 199}); }));
}

}  // namespace
}  // namespace pinfeed::test
