// The Python tests compare each operator with torchvision. These cover what only C++ can do, and
// show that every vector target and every device gives the same bytes.
#include <hwy/targets.h>

#include <sstream>

#include "pinfeed/pinfeed.h"
#include "tests/support/both_decoders.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

PINFEED_KERNEL(slide_left, { return pixel_at(image, x + arguments[0], y); });
PINFEED_KERNEL(swap_red_and_blue, {
  const unsigned int pixel = pixel_at(image, x, y);
  return pixel_of(blue_of(pixel), green_of(pixel), red_of(pixel));
});

struct SlideAndSwap {
  static constexpr std::string_view name = "SlideAndSwap";
  int distance = 3;
  bool declared = true;

  void outline(Outline& outline) const {
    outline.uses(swap_red_and_blue);
    if (declared) outline.uses(slide_left);
  }
  void plan(Plan& plan, Random& /*random*/) const {
    plan.apply(slide_left, {distance});
    plan.apply(swap_red_and_blue);
  }
};

Operator any_operator(Random& random) {
  const auto filter = static_cast<Interpolation>(random.below(3));
  const Fill fill{random.between(0, 255), 7, 200};
  const std::vector<Operator> all{
      ColorJitter{Range{0.2, 1.8}, Range{0.2, 1.8}, Range{0.2, 1.8}, Range{-0.5, 0.5}},
      RandomGrayscale{0.3},
      GaussianBlur{{2 * random.between(0, 4) + 1, 2 * random.between(0, 4) + 1}},
      RandomSolarize{100},
      RandomPosterize{3},
      RandomAutocontrast{},
      RandomEqualize{},
      RandomAdjustSharpness{2},
      RandomInvert{},
      RandomHorizontalFlip{},
      RandomVerticalFlip{},
      RandomRotation{.degrees = {-180, 180}, .interpolation = filter, .fill = fill},
      RandomAffine{{-30, 30}, {{0.2, 0.2}}, Range{0.5, 2}, Range{-20, 20}, {}, filter, fill},
      RandomAffine{.degrees = {}, .scale = Range{0.5, 2}},
      AutoAugment{static_cast<AutoAugmentPolicy>(random.below(3)), filter},
      RandAugment{.num_ops = random.between(1, 40), .interpolation = filter},
      TrivialAugmentWide{.interpolation = filter, .fill = fill},
      RandomErasing{.value = {}},
      RandomErasing{.value = {1, 2, 3}},
      RandomApply{{Pad{2}, CenterCrop{{21, 35}}}},
      Lambda{[](const HostCall& call) { call.image.row(1)[2] = call.random.below(1 << 24); }}};
  return all[random.below(all.size())];
}

/// Two views with a shared start, of which one is mixed.
Graph random_graph(std::uint64_t seed) {
  Random random{seed};
  Graph graph;
  Node start = graph.input().then(RandomResizedCrop{{21, 35}}).then(any_operator(random));
  for (const char* name : {"plain", "mixed"}) {
    Node node = start;
    for (int i = random.between(0, 4); i > 0; --i) node = node.then(any_operator(random));
    node = node.then(Normalize{{0.4}, {0.3}})
               .then(RandomErasing{.value = {}})
               .then(RandomHorizontalFlip{})
               .then(RandomErasing{.value = {-1}});
    if (name[0] == 'm') node = node.then(RandomChoice{{MixUp{1, 200}, CutMix{1, 200}}});
    graph.output(name, node);
  }
  return graph;
}

Bytes random_graphs_bytes(LoaderOptions options) {
  static const auto source = noise_source(7);
  Bytes all;
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    options.batch_size = 3;
    options.dtype = std::array{DType::float32, DType::float16, DType::bfloat16}[seed % 3];
    options.layout = seed % 2 == 0 ? Layout::nchw : Layout::nhwc;
    options.color = seed % 5 == 0 ? Color::gray : Color::rgb;
    for (const Batch& batch : Loader(source, random_graph(seed), options)) {
      for (const char* field : {"plain", "mixed", "label"}) {
        for (const std::byte byte : batch[field].host()) all.push_back(static_cast<int>(byte));
      }
    }
  }
  return all;
}

const Bytes& random_graphs_on_the_host() {
  static const Bytes bytes = random_graphs_bytes({.threads = 1});
  return bytes;
}

TEST(Effects, AreTheSameOnEveryVectorTargetAndThreadCount) {
  const Bytes& expected = random_graphs_on_the_host();
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(random_graphs_bytes({.threads = 3}) == expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

class EffectsOnDevice : public BothDecoders {};
INSTANTIATE_TEST_SUITE_P(, EffectsOnDevice, testing::ValuesIn(device_routes()), route_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(EffectsOnDevice);

TEST_P(EffectsOnDevice, RandomGraphsGiveTheHostsBytes) {
  for (const Decode decode : {Decode::host, Decode::device}) {
    EXPECT_TRUE(random_graphs_bytes({.device = device, .decode = decode}) ==
                random_graphs_on_the_host());
  }
}

TEST_P(EffectsOnDevice, ScansGoToTheDeviceBeforeEffects) {
  const Graph graph{RandomResizedCrop{30}, RandAugment{}, RandomHorizontalFlip{}, SlideAndSwap{}};
  EXPECT_EQ(compare(noise_source(9)->files, graph, {.batch_size = 4}).stats.decoded_on_device, 9);
}

TEST_P(EffectsOnDevice, AFlaggedSampleIsRepairedInItsNeighbourToo) {
  std::vector<Bytes> files = noise_source(9)->files;
  for (const int i : {0, 3, 4, 5, 8}) files[i].erase(files[i].end() - 90, files[i].end() - 2);
  const Graph graph{Resize{Size{30}}, RandomEqualize{}, Normalize{{0.5}, {0.5}}, RandomErasing{},
                    MixUp{8, 200}};
  EXPECT_EQ(compare(files, graph, {.batch_size = 4}).stats.host_reasons["flagged"], 5);
}

class UsersKernels : public OnRoute {};
INSTANTIATE_TEST_SUITE_P(, UsersKernels, testing::ValuesIn(best_routes()), route_name);

TEST_P(UsersKernels, RunInOrderWhetherDeclaredOrNot) {
  constexpr std::size_t kSide = 12;
  for (const bool declared : {true, false}) {
    Graph graph;
    const Node crop = graph.input().then(RandomResizedCrop{kSide});
    graph.output("before", crop);
    graph.output("after", crop.then(SlideAndSwap{3, declared}));
    Loader loader(noise_source(2), graph,
                  {.batch_size = 2, .layout = Layout::nhwc, .device = device});
    const Batch batch = *loader.begin();
    const Bytes before = values(batch["before"]);
    Bytes expected;
    for (std::size_t pixel = 0; pixel < before.size() / 3; ++pixel) {
      const std::size_t from = pixel - pixel % kSide + std::min(pixel % kSide + 3, kSide - 1);
      for (const int channel : {2, 1, 0}) expected.push_back(before[3 * from + channel]);
    }
    EXPECT_EQ(values(batch["after"]), expected);
  }
}

TEST(Graph, PrintsWhatIsFusedAndWhereItRuns) {
  std::ostringstream printed;
  printed << Graph{RandomResizedCrop{8},    RandomHorizontalFlip{}, RandomGrayscale{},
                   RandomInvert{},          GaussianBlur{3},        RandomSolarize{128},
                   Normalize{{0.5}, {0.5}}, RandomErasing{},        MixUp{}};
  EXPECT_EQ(printed.str(),
            "On a GPU. Operators joined by + are fused.\n"
            "  host or device  decode\n"
            "image, 8 high and 8 wide:\n"
            "  host or device  RandomResizedCrop + RandomHorizontalFlip\n"
            "  device          RandomGrayscale + RandomInvert\n"
            "  device          GaussianBlur + RandomSolarize\n"
            "  device          Normalize + RandomErasing + MixUp + write\n");
  printed.str("");
  printed << Graph{RandomInvert{}, CenterCrop{8}};
  EXPECT_NE(printed.str().find("  host or device  RandomInvert\n  host or device  CenterCrop\n"),
            std::string::npos)
      << printed.str();
}

TEST(Graph, RefusesASecondMixedView) {
  Graph graph;
  graph.output("one", graph.input().then(MixUp{}));
  EXPECT_TRUE(throws<std::invalid_argument>(
      "only one view", [&] { graph.output("two", graph.input().then(CutMix{})); }));
}

}  // namespace
}  // namespace pinfeed::test
