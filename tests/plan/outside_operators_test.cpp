// Operators that are written outside the library can do what the built-in ones do, and a mistake in
// one is an error.
#include <cmath>
#include <functional>
#include <stdexcept>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

struct Outside {
  static constexpr std::string_view name = "Outside";
  std::function<void(Outline&)> declare;
  std::function<void(Plan&, Random&)> append;

  void outline(Outline& outline) const { declare(outline); }
  void plan(Plan& plan, Random& random) const { append(plan, random); }
};

Outside on_levels(const std::function<void(Plan&)>& append) {
  return {[](Outline& outline) { outline.works_on(Reach::image); },
          [append](Plan& plan, Random& /*random*/) { append(plan); }};
}

/// The bytes of every field of the first batch.
std::vector<Bytes> first_batch(const Graph& graph, const Device& device = {}) {
  Loader loader(noise_source(3), graph, {.batch_size = 3, .device = device, .threads = 1});
  const Batch batch = loader.next_epoch().next().value();
  std::vector<Bytes> fields;
  for (const Batch::Field& field : batch.fields) fields.push_back(values(batch[field.name]));
  return fields;
}

constexpr Size kCropped{12, 20};

class OutsideOperators : public OnRoute {};
INSTANTIATE_TEST_SUITE_P(, OutsideOperators, testing::ValuesIn(best_routes()), route_name);

TEST_P(OutsideOperators, ChangeColoursAndFilterAsBuiltInOnesDo) {
  const Graph built_in{CenterCrop{kCropped},
                       ColorJitter{.brightness = Range{1.25, 1.25}},
                       ColorJitter{.contrast = Range{0.75, 0.75}},
                       ColorJitter{.saturation = Range{1.5, 1.5}},
                       ColorJitter{.hue = Range{0.25, 0.25}},
                       RandomAdjustSharpness{2, 1},
                       GaussianBlur{{3, 5}, {0.5, 0.5}},
                       PillowBlur{{0.75, 0.75}},
                       RandomAutocontrast{1},
                       RandomSolarize{200, 1},
                       RandomPosterize{5, 1},
                       RandomEqualize{1},
                       RandomInvert{1},
                       Grayscale{1}};
  const auto declare = [](Outline& outline) {
    outline.grays(1);
    outline.works_on(Reach::image);
  };
  const auto append = [](Plan& plan, Random& /*random*/) {
    plan.adjust_brightness(1.25);
    plan.adjust_contrast(0.75);
    plan.adjust_saturation(1.5);
    plan.adjust_hue(0.25);
    plan.adjust_sharpness(2);
    plan.gaussian_blur({3, 5}, 0.5, 0.5);
    plan.pillow_blur(0.75, 0.75);
    plan.autocontrast();
    plan.solarize(200);
    plan.posterize(5);
    plan.equalize();
    std::array<Pixel, 256> inverted{};
    for (Pixel level = 0; level < 256; ++level) inverted[level] = (255 - level) * 0x010101;
    plan.look_up(inverted);
    plan.grayscale(1);
  };
  const std::vector<Bytes> expected = first_batch(built_in);
  ASSERT_EQ(expected.at(0).size(), 3 * kCropped.area());
  EXPECT_EQ(first_batch({CenterCrop{kCropped}, Outside{declare, append}}, device), expected);
}

TEST_P(OutsideOperators, NormaliseEraseAndMixAsBuiltInOnesDo) {
  // A scale and a ratio of one value each leave only the place to chance: after the draws for `p`,
  // the area and the ratio, RandomErasing draws x and then y.
  const Graph built_in{CenterCrop{kCropped}, Normalize{{0.4}, {0.3}},
                       RandomErasing{1, {0.15, 0.15}, {1, 1}, {-1, 0, 2}}, MixUp{4, 200, 0.1}};
  const Graph outside{
      CenterCrop{kCropped},
      Outside{[](Outline& outline) { outline.normalizes({0.4}, {0.3}); },
              [](Plan& plan, Random& /*random*/) { plan.normalize(); }},
      Outside{[](Outline& outline) { outline.erases(); },
              [](Plan& plan, Random& random) {
                for (int draw = 0; draw < 3; ++draw) random.uniform();
                plan.erase({random.between(0, 14), random.between(0, 6), 6, 6}, {-1, 0, 2});
              }},
      Outside{[](Outline& outline) {
                outline.mixes({200, 0.1, true});
              },
              [](Plan& plan, Random& random) { plan.mix_up(random.beta(4)); }}};
  EXPECT_EQ(first_batch(outside, device), first_batch(built_in));
}

TEST(OutsidePlans, AreRefusedForAnArgumentOutOfRange) {
  const std::vector<std::pair<std::string_view, std::function<void(Plan&)>>> mistakes{
      {"factor", [](Plan& plan) { plan.adjust_brightness(NAN); }},
      {"turns", [](Plan& plan) { plan.adjust_hue(1e30); }},
      {"threshold", [](Plan& plan) { plan.solarize(-1); }},
      {"bits", [](Plan& plan) { plan.posterize(40); }},
      {"channel",
       [](Plan& plan) {
         plan.permute_channels({0, 1, 4});
       }},
      {"1 or 3", [](Plan& plan) { plan.grayscale(2); }},
      {"odd", [](Plan& plan) { plan.gaussian_blur(4, 1, 1); }},
      {"sigma", [](Plan& plan) { plan.gaussian_blur(3, 1, 0); }},
      {"radius", [](Plan& plan) { plan.pillow_blur(1, 1e9); }},
      {"leaves the image",
       [](Plan& plan) {
         plan.erase({15, 0, 6, 1}, {});
       }},
      {"value",
       [](Plan& plan) {
         plan.erase({0, 0, 1, 1}, {0, 256, 0});
       }},
      {"leaves the image",
       [](Plan& plan) {
         plan.cut_mix({0, -1, 2, 2});
       }},
      {"share", [](Plan& plan) { plan.mix_up(2); }},
      {"interpolation", [](Plan& plan) { plan.resize(4, Interpolation{9}); }},
      {"interpolation", [](Plan& plan) { plan.warp({}, 4, Interpolation{-1}, 0); }},
      {"mode", [](Plan& plan) { plan.pad(1, PaddingMode{4}, 0); }}};
  for (const auto& [words, mistake] : mistakes) {
    const Graph graph{CenterCrop{kCropped}, on_levels(mistake)};
    EXPECT_TRUE(throws<std::invalid_argument>(words, [&] { first_batch(graph); }));
  }
  const Graph blurred{CenterCrop{kCropped},
                      on_levels([](Plan& plan) { plan.gaussian_blur(25, 9, 9); })};
  EXPECT_TRUE(throws<SampleError>("too small", [&] { first_batch(blurred); }));
}

TEST(OutsidePlans, AreRefusedForWhatTheirOutlineDidNotDeclare) {
  const auto refuses = [](std::string_view words, const std::function<void(Outline&)>& declare,
                          const std::function<void(Plan&)>& append) {
    const Graph graph{CenterCrop{kCropped}, Outside{declare, on_levels(append).append}};
    return throws<std::logic_error>(words, [&] { first_batch(graph); });
  };
  const auto nothing = [](Outline& /*outline*/) {};
  const auto normalizes = [](Outline& outline) { outline.normalizes({0}, {1}); };
  const auto cuts = [](Outline& outline) { outline.mixes({.num_classes = 200}); };
  EXPECT_TRUE(refuses("did not outline", nothing, [](Plan& plan) { plan.normalize(); }));
  EXPECT_TRUE(refuses("did not outline", nothing, [](Plan& plan) { plan.cut_mix({0, 0, 2, 2}); }));
  EXPECT_TRUE(refuses("did not outline", cuts, [](Plan& plan) { plan.mix_up(0.5); }));
  EXPECT_TRUE(refuses("did not outline", normalizes, [](Plan& plan) {
    plan.normalize();
    plan.erase({0, 0, 2, 2}, {});
  }));
  EXPECT_TRUE(refuses("after Normalize", normalizes, [](Plan& plan) {
    plan.normalize();
    plan.equalize();
  }));
  // The pasted rectangle would lie outside the crop.
  EXPECT_TRUE(refuses("after mixing", cuts, [](Plan& plan) {
    plan.cut_mix({10, 10, 2, 2});
    plan.crop({0, 0, 2, 2});
  }));
}

TEST(OutsidePlans, AreNamedWhenTheLoaderLacksWhatTheyNeed) {
  const Outside needy{[](Outline& outline) { outline.needs_boxes(Outside::name); },
                      [](Plan& /*plan*/, Random& /*random*/) {}};
  const Graph graph{RandomApply{{needy}}};
  EXPECT_TRUE(throws<std::invalid_argument>("Outside needs a source with boxes",
                                            [&] { first_batch(graph); }));
}

}  // namespace
}  // namespace pinfeed::test
