// Pixels are compared with torchvision in the Python tests. These show that every vector target and
// every device gives those same bytes.
#include <hwy/targets.h>

#include <stdexcept>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test {
namespace {

/// Widths on either side of every vector length, shrinking and growing, with every filter.
Graph assorted_views(bool normalize, Color color) {
  const Normalize normalization =
      color == Color::gray ? Normalize{{0.45}, {0.22}} : Normalize{IMAGENET_MEAN, IMAGENET_STD};
  Graph graph;
  int view = 0;
  for (const int width : {1, 3, 8, 15, 17, 33, 64, 67, 131}) {
    const auto filter = static_cast<Interpolation>((view + 1) % 3);
    const Node node =
        graph.input()
            .then(RandomResizedCrop{.size = {5 + view, width}, .interpolation = filter})
            .then(RandomHorizontalFlip{})
            .then(RandomVerticalFlip{});
    graph.output("view" + std::to_string(view++), normalize ? node.then(normalization) : node);
  }
  return graph;
}

/// Every byte of an epoch, in each output format.
std::vector<Bytes> outputs(const Device& device = {}, Transfer transfer = Transfer::automatic) {
  const auto source = noise_source(5);
  std::vector<Bytes> formats;
  for (const DType dtype : {DType::uint8, DType::float32, DType::float16, DType::bfloat16}) {
    for (const auto& [layout, color] : {std::pair{Layout::nchw, Color::rgb},
                                        {Layout::nhwc, Color::rgb},
                                        {Layout::nchw, Color::gray}}) {
      Loader loader(source, assorted_views(dtype != DType::uint8, color),
                    {.batch_size = 3,
                     .dtype = dtype,
                     .layout = layout,
                     .color = color,
                     .device = device,
                     .transfer = transfer,
                     .threads = 2});
      Bytes& all = formats.emplace_back();
      for (const Batch& batch : loader) {
        for (const Batch::Field& field : batch.fields) {
          const Bytes bytes = values(batch[field.name]);
          all.insert(all.end(), bytes.begin(), bytes.end());
        }
      }
    }
  }
  return formats;
}

void expect_same(const std::vector<Bytes>& actual, const std::vector<Bytes>& expected) {
  for (std::size_t format = 0; format < expected.size(); ++format) {
    EXPECT_FALSE(expected[format].empty());
    EXPECT_TRUE(actual.at(format) == expected[format]) << "format " << format;
  }
}

TEST(Highway, EveryTargetOfThisMachineGivesTheSameBytes) {
  const std::vector<Bytes> best = outputs();
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    expect_same(outputs(), best);
  }
  hwy::SetSupportedTargetsForTest(0);
}

using Kernels = OnRoute;
INSTANTIATE_TEST_SUITE_P(, Kernels, testing::ValuesIn(every_route()), route_name);

TEST_P(Kernels, GiveTheHostsBytes) { expect_same(outputs(device, transfer), outputs()); }

TEST(Graph, ViewsShareTheDrawsOfASharedNodeAndNoOthers) {
  Graph graph;
  const Node crop = graph.input().then(RandomResizedCrop{16});
  graph.output("first", crop);
  graph.output("shared", crop.then(RandomHorizontalFlip{1}).then(RandomHorizontalFlip{1}));
  graph.output("own", graph.input().then(RandomResizedCrop{16}));
  Loader loader(noise_source(4), graph, {.batch_size = 4});
  const Batch batch = loader.next_epoch().next().value();
  EXPECT_TRUE(values(batch["first"]) == values(batch["shared"]));
  EXPECT_FALSE(values(batch["first"]) == values(batch["own"]));
}

TEST(Graph, ALoaderKeepsItsOwnCopy) {
  Graph graph{CenterCrop{8}};
  Loader loader(noise_source(4), graph, {.batch_size = 4});
  for (int i = 0; i < 100; ++i) {
    graph.output("late" + std::to_string(i), graph.input().then(CenterCrop{4}));
  }
  const Batch batch = loader.next_epoch().next().value();
  EXPECT_EQ(batch.fields.size(), 2U);
  EXPECT_EQ(batch["image"].shape(), (Shape{4, 3, 8, 8}));
}

struct UndeclaredCrop {
  static constexpr std::string_view name = "UndeclaredCrop";
  void outline(Outline& outline) const { outline.size = 2; }
  void plan(Plan& plan, Random& /*random*/) const { plan.crop({0, 0, 2, 2}); }
};

// The erased rectangle would lie outside the crop.
TEST(Graph, AUsersCropAfterNormalizeIsRefused) {
  const Graph graph{CenterCrop{8}, Normalize{{0.5}, {0.5}}, RandomErasing{.p = 1},
                    UndeclaredCrop{}};
  Loader loader(noise_source(4), graph, {.batch_size = 4});
  EXPECT_TRUE(throws<std::logic_error>("after Normalize", [&] { loader.next_epoch().next(); }));
}

TEST(Graph, MistakesAreNamedWhenItIsBuilt) {
  Graph graph;
  graph.output("twice", graph.input());
  using Wrong = std::invalid_argument;
  EXPECT_TRUE(throws<Wrong>("twice", [&] { graph.output("twice", graph.input()); }));
  EXPECT_TRUE(throws<Wrong>("graph", [&] { graph.output("foreign", Graph().input()); }));
  EXPECT_TRUE(throws<Wrong>("CenterCrop", [&] { graph.input().then(CenterCrop{0}); }));
}

}  // namespace
}  // namespace pinfeed::test
