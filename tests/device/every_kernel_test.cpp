// Every kernel, on inputs that are small enough for a simulator: scripts/oclgrind.sh runs these.
#include <algorithm>
#include <array>

#include "decoders/jpeg/header.h"
#include "pinfeed/pinfeed.h"
#include "tests/support/annotated_source.h"
#include "tests/support/both_decoders.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test::every_kernel {
namespace {

PINFEED_KERNEL(look_right, { return pixel_at(image, x + arguments[0], y); });

struct LookRight {
  static constexpr std::string_view name = "LookRight";
  void outline(Outline& outline) const { outline.uses(look_right); }
  void plan(Plan& plan, Random& /*random*/) const { plan.apply(look_right, {2}); }
};

class TinyInputs : public BothDecoders {
 protected:
  /// As one batch, and with as little prefetching as there can be.
  Outcome compare_all(const std::vector<Bytes>& files, const Graph& graph,
                      LoaderOptions options = {}) const {
    options.batch_size = files.size();
    options.depth = 1;
    return compare(files, graph, options);
  }
};
INSTANTIATE_TEST_SUITE_P(, TinyInputs, testing::ValuesIn(device_routes()), route_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(TinyInputs);

TEST_P(TinyInputs, SoundScansOfEveryKindEqualTheHosts) {
  std::vector<Bytes> files;
  for (const auto& [across, down] : {std::pair(1, 1), {2, 1}, {1, 2}, {2, 2}}) {
    files.push_back(make_jpeg({.size = {19, 21}, .across = across, .down = down}));
  }
  for (const Size size : {Size(1, 1), Size(3, 4), Size(210, 2), Size(17, 33), Size(40, 9)}) {
    files.push_back(make_jpeg(draw_spec(size)));
  }
  files.push_back(make_jpeg({.size = 9, .space = Space::gray}));
  // Each of these makes several tiles where a work-group has 32 items.
  files.push_back(make_jpeg({.size = 72, .quality = 100}));
  files.push_back(make_jpeg({.size = 56, .across = 1, .down = 1, .restart = 1}));
  Graph graph;
  graph.output("whole", graph.input().then(Resize{Size(7, 10), Interpolation::bicubic}));
  graph.output("part", graph.input().then(RandomResizedCrop{9}).then(RandomHorizontalFlip{}));
  EXPECT_EQ(compare_all(files, graph).stats.decoded_on_device, 12U);
}

TEST_P(TinyInputs, DamagedScansEqualTheHosts) {
  std::vector<Bytes> files;
  for (int i = 0; i < 8; ++i) {
    Bytes& file = files.emplace_back(make_jpeg(
        {.size = i == 0 ? 72 : 24, .restart = i % 5 == 4 ? 1 : 0, .quality = i == 0 ? 100 : 60}));
    const detail::JpegHeader header = detail::read_jpeg_header(file);
    const auto at = file.begin() +
                    draw(static_cast<int>(header.scan_offset), static_cast<int>(file.size()) - 3);
    if (i % 4 == 0) *at ^= 1 << draw(0, 7);
    if (i % 4 == 1) file.erase(at, file.end() - 2);
    if (i % 4 == 2) std::generate(at, file.end() - 2, [&] { return draw(0, 254); });
    if (i % 4 == 3) std::fill_n(&file[header.quantizers[0].data() - file.data()], 64, 255);
  }
  auto [stats, errors] =
      compare_all(files, {RandomResizedCrop{.size = 8, .scale = {0.6, 1}}}, {.color = Color::gray});
  EXPECT_EQ(errors, 0U);
  EXPECT_GT(stats.host_reasons["flagged"], 2U);
}

TEST_P(TinyInputs, KeptImagesEqualTheHosts) {
  const std::vector<Bytes> files{make_jpeg({.size = 48, .quality = 95}),
                                 make_jpeg({.size = {33, 40}, .across = 1, .restart = 4}),
                                 make_jpeg({.size = 24, .progressive = true}),
                                 make_jpeg({.size = {9, 20}, .space = Space::cmyk})};
  for (const Cache& cache : {Cache{.memory = 1 << 16}, Cache{.device = 1 << 16}}) {
    const LoaderOptions options{.batch_size = 4, .depth = 1, .cache = cache};
    EXPECT_EQ(compare(files, {RandomResizedCrop{6}}, options, 2).stats.cache_hits, 4U);
  }
}

TEST_P(TinyInputs, EveryEffectEqualsTheHosts) {
  const auto turn = [](Interpolation filter) {
    return RandomRotation{.degrees = {20, 70}, .interpolation = filter};
  };
  const Range factor{0.5, 1.5};
  Graph graph;
  const Node crop = graph.input().then(RandomResizedCrop{{18, 17}});
  graph.output("colours", crop.then(ColorJitter{factor, factor, factor, Range{0.1, 0.4}})
                              .then(RandomPhotometricDistort{.p = 1})
                              .then(RandomAutocontrast{.p = 1})
                              .then(RandomEqualize{.p = 1})
                              .then(RandomSolarize{.threshold = 100, .p = 1})
                              .then(RandomPosterize{.bits = 5, .p = 1})
                              .then(RandomErasing{.p = 1, .value = {}})
                              .then(RandomGrayscale{.p = 1}));
  graph.output("places", crop.then(RandomAdjustSharpness{.sharpness_factor = 2, .p = 1})
                             .then(GaussianBlur{5})
                             .then(PillowBlur{{1, 2}})
                             .then(RandomPerspective{.p = 1})
                             .then(RandomAffine{.degrees = {}, .scale = Range{1.2, 1.5}})
                             .then(turn(Interpolation::nearest))
                             .then(turn(Interpolation::bilinear))
                             .then(turn(Interpolation::bicubic))
                             .then(LookRight{})
                             .then(Normalize{{0.4}, {0.3}})
                             .then(RandomErasing{.p = 1, .value = {}})
                             .then(RandomChoice{{MixUp{1, 200}, CutMix{1, 200}}}));
  const std::vector<Bytes> files{make_jpeg({.size = 24}),
                                 make_jpeg({.size = 24, .seed = 1, .progressive = true})};
  for (const DType dtype : {DType::float16, DType::float32}) {
    EXPECT_EQ(compare_all(files, graph, {.dtype = dtype}).stats.decoded_on_device, 1U);
  }
}

TEST_P(TinyInputs, StepsBeforeTheCropEqualTheHosts) {
  const RandomResizedCrop crop{.size = 6, .scale = {0.05, 0.3}};
  Graph graph;
  graph.output("resized", graph.input().then(Resize{13, Interpolation::bicubic}).then(crop));
  graph.output("counted", graph.input().then(RandomEqualize{.p = 1}).then(LookRight{}).then(crop));
  graph.output("moved", graph.input()
                            .then(Pad{3, 0, PaddingMode::reflect})
                            .then(RandomRotation{.degrees = {20, 70},
                                                 .interpolation = Interpolation::bicubic,
                                                 .expand = true})
                            .then(RandomCrop{14})
                            .then(GaussianBlur{5})
                            .then(RandomAdjustSharpness{.sharpness_factor = 2, .p = 1})
                            .then(CenterCrop{5}));
  const std::vector<Bytes> files{make_jpeg({.size = {24, 19}, .orientation = 6}),
                                 make_jpeg({.size = 21, .progressive = true, .orientation = 3}),
                                 make_jpeg({.size = 20, .space = Space::cmyk})};
  EXPECT_EQ(compare_all(files, graph).stats.resized_on_device, 3U);
}

TEST_P(TinyInputs, TheHostsPixelsAreFinishedInEveryWidthOfElement) {
  const std::vector<Bytes> files(2, make_jpeg({.size = 12, .progressive = true}));
  for (const auto& [dtype, layout] : {std::pair(DType::uint8, Layout::nhwc),
                                      {DType::bfloat16, Layout::nchw},
                                      {DType::float32, Layout::channels_last}}) {
    const LoaderOptions options{.dtype = dtype, .layout = layout};
    EXPECT_EQ(compare_all(files, {CenterCrop{{5, 7}}}, options).stats.host_reasons,
              (Reasons{{"format", 2}}));
  }
}

TEST_P(TinyInputs, MasksAndUnequalImagesEqualTheHosts) {
  const auto source = std::make_shared<AnnotatedSource>(std::vector<Size>{{13, 20}, {17, 11}});
  const Graph graph{RandomRotation{.degrees = {20, 70}}, Resize{9}, RandomPerspective{.p = 1}};
  const auto bytes = [&](Unequal unequal, const Device& on) {
    Loader loader(source, graph,
                  {.batch_size = 2,
                   .fields = {"image", "mask", "instances"},
                   .device = on,
                   .decode = on.is_host() ? Decode::host : Decode::device,
                   .tuning = Tuning::off,
                   .depth = 1,
                   .unequal = unequal});
    const Batch batch = loader.next_epoch().next().value();
    std::vector<Bytes> all;
    const auto add = [&](const Tensor& tensor) {
      const auto* first = reinterpret_cast<const std::uint8_t*>(tensor.host().data());
      all.emplace_back(first, first + tensor.spec().bytes());
    };
    for (const Batch::Field& field : batch.fields) add(batch[field.name]);
    for (const auto& [name, rows] : batch.lists) std::ranges::for_each(rows, add);
    return all;
  };
  for (const Unequal unequal : {Unequal::pad, Unequal::list}) {
    EXPECT_EQ(bytes(unequal, device), bytes(unequal, {}));
  }
}

TEST_P(TinyInputs, ZerosAndOnesSurviveEveryDTypeAndLayout) {
  const Bytes bits{1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 0, 1};
  const TensorSpec bytes{{2, 3, 1, 2}, DType::uint8};
  const Tensor from(device, bytes);
  std::ranges::copy(bits, from.host_as<std::uint8_t>(Access::write).begin());
  for (const DType dtype : {DType::float32, DType::float16, DType::bfloat16, DType::int32,
                            DType::int64, DType::boolean}) {
    const Tensor between(device, {bytes.shape, dtype, Layout::channels_last}), to(device, bytes);
    from.copy_to(between);
    between.copy_to(to);
    EXPECT_EQ(values(to), bits);
  }
}

}  // namespace
}  // namespace pinfeed::test::every_kernel
