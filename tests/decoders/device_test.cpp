// The device's JPEG decoder gives libjpeg-turbo's bytes, and leaves to the host what it must.
#include "pinfeed/pinfeed.h"
#include "tests/support/both_decoders.h"

namespace pinfeed::test {
namespace {

class DeviceDecoding : public BothDecoders {
 protected:
  std::vector<Bytes> draw_files(int count, int shortest, int longest) {
    std::vector<Bytes> files;
    for (int i = 0; i < count; ++i) {
      files.push_back(make_jpeg(draw_spec({draw(shortest, longest), draw(shortest, longest)})));
    }
    return files;
  }

  /// The device may lose its place in a sound scan, but only rarely.
  void expect_decoded(const std::vector<Bytes>& files, const Graph& graph,
                      const LoaderOptions& options) const {
    auto [stats, errors] = compare(files, graph, options);
    EXPECT_EQ(errors, 0U);
    EXPECT_EQ(stats.decoded_on_device + stats.host_reasons["flagged"], files.size())
        << testing::PrintToString(stats.host_reasons);
    EXPECT_LE(stats.host_reasons["flagged"], files.size() / 100);
  }
};
INSTANTIATE_TEST_SUITE_P(, DeviceDecoding, testing::ValuesIn(device_routes()), route_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(DeviceDecoding);

TEST_P(DeviceDecoding, WholeImagesOfEverySmallSizeEqualTheHosts) {
  std::vector<Bytes> files = draw_files(100, 1, 100);
  for (const int height : {1, 2, 3, 4, 5, 8, 9, 16, 17, 700}) {
    for (const int width : {1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 17, 33, 700}) {
      for (int i = 0; i < 2; ++i) files.push_back(make_jpeg(draw_spec({height, width})));
    }
  }
  expect_decoded(files, {}, {.batch_size = 1});
}

TEST_P(DeviceDecoding, EveryQualityEqualsTheHosts) {
  std::vector<Bytes> files;
  for (int i = 0; i < 400; ++i) {
    JpegSpec spec = draw_spec(45);
    spec.quality = 1 + i % 100;
    files.push_back(make_jpeg(spec));
  }
  expect_decoded(files, {}, {.batch_size = 64, .layout = Layout::nhwc});
}

// With one view, only the blocks under the crop are decoded.
TEST_P(DeviceDecoding, SmallCropsEqualTheHosts) {
  expect_decoded(draw_files(400, 7, 90), {RandomCrop{{5, 7}}, RandomHorizontalFlip{}},
                 {.batch_size = 128});
}

TEST_P(DeviceDecoding, ResizedCropsInGrayEqualTheHosts) {
  expect_decoded(draw_files(200, 1, 120), {RandomResizedCrop{{24, 31}}, RandomVerticalFlip{}},
                 {.batch_size = 64, .color = Color::gray});
}

TEST_P(DeviceDecoding, ViewsWithEveryInterpolationAndFlipEqualTheHosts) {
  Graph graph;
  const auto flips = [](const Node& node) {
    return node.then(RandomHorizontalFlip{}).then(RandomVerticalFlip{});
  };
  for (const Interpolation filter :
       {Interpolation::nearest, Interpolation::bilinear, Interpolation::bicubic}) {
    const std::string name = std::to_string(static_cast<int>(filter));
    const Node flipped = flips(graph.input());
    graph.output("up" + name,
                 flips(flipped.then(RandomResizedCrop{
                     .size = {45, 77}, .scale = {0.01, 0.3}, .interpolation = filter})));
    graph.output("down" + name, flips(flipped.then(Resize{Size(3, 2), filter})));
    graph.output("cropped" + name,
                 flips(flipped.then(Resize{Size(40, 33), filter})).then(RandomCrop{{17, 20}}));
  }
  std::vector<Bytes> files = draw_files(150, 1, 160);
  // Pillow resizes very tall images vertically first.
  for (const Size size : {Size(1, 1), Size(1, 500), Size(500, 1), Size(450, 4), Size(4, 450)}) {
    for (int i = 0; i < 6; ++i) files.push_back(make_jpeg(draw_spec(size)));
  }
  expect_decoded(files, graph, {.batch_size = 50});
}

TEST_P(DeviceDecoding, ImagesOfManyTilesEqualTheHosts) {
  Graph graph;
  graph.output("whole", graph.input().then(Resize{Size(20, 30), Interpolation::bicubic}));
  graph.output("part", graph.input().then(RandomCrop{300}));
  std::vector<Bytes> files = draw_files(12, 600, 1100);
  for (const int restart : {0, 1, 1000}) {
    files.push_back(make_jpeg({.size = {900, 1201}, .restart = restart, .quality = 95}));
  }
  expect_decoded(files, graph, {.batch_size = 8});
}

// A flat scan repeats itself, so a decoder that starts at a wrong bit may never fall into step.
TEST_P(DeviceDecoding, LongFlatScansEqualTheHostsEvenIfTheDeviceLosesItsPlace) {
  std::vector<Bytes> files;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    files.push_back(make_jpeg({.size = {2000, 3000}, .seed = seed, .content = Content::flat}));
  }
  LoaderStats stats = compare(files, {Resize{Size(64)}}, {.batch_size = 3}).stats;
  EXPECT_EQ(stats.decoded_on_device + stats.host_reasons["flagged"], 3U);
}

TEST_P(DeviceDecoding, OtherKindsGoToTheHostWithinTheSameBatch) {
  std::vector<Bytes> files;
  for (const JpegSpec& spec :
       {JpegSpec{.size = 40, .progressive = true}, JpegSpec{.size = 40, .space = Space::cmyk},
        JpegSpec{.size = 40, .space = Space::ycck},
        JpegSpec{.size = 40, .space = Space::rgb, .across = 1, .down = 1},
        JpegSpec{.size = 40, .across = 4, .down = 1},
        JpegSpec{.size = 40, .across = 1, .down = 3}}) {
    files.push_back(make_jpeg(spec));
    files.push_back(make_jpeg(draw_spec(40)));
  }
  LoaderStats stats = compare(files, {}, {.batch_size = 12}).stats;
  EXPECT_EQ(stats.host_reasons, (Reasons{{"format", 6}}));
  EXPECT_EQ(stats.decoded_on_device, 6U);

  files.push_back(make_jpeg({.size = 20}));  // it needs padding
  stats = compare(files, {CenterCrop{32}}, {.batch_size = 13}).stats;
  EXPECT_EQ(stats.host_reasons, (Reasons{{"format", 6}}));
  EXPECT_EQ(stats.decoded_on_device, 7U);
}

TEST_P(DeviceDecoding, WhatAFullSlotCannotTakeGoesToTheHost) {
  // A scan is given room for all that follows it in its file.
  std::vector<Bytes> files = draw_files(16, 30, 60);
  for (Bytes& file : files) file.resize(4 << 20);
  LoaderStats stats = compare(files, {RandomResizedCrop{16}}, {.batch_size = 16}).stats;
  EXPECT_GT(stats.decoded_on_device, 0U);
  EXPECT_EQ(stats.host_reasons, (Reasons{{"no_room", 16 - stats.decoded_on_device}}));
}

}  // namespace
}  // namespace pinfeed::test
