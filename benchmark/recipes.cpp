#include "benchmark/recipes.h"

#include <stdexcept>
#include <string>
#include <vector>

#include "pinfeed/pinfeed.h"

namespace pinfeed::bench {
namespace {

using Chain = std::vector<Operator>;

/// A graph whose views share nothing but the decode.
struct RecipeViews {
  /// Adds `count` views: `levels`, the normalisation if there is one, then `last`.
  void add(const std::string& name, int count, const Chain& levels, const Chain& last = {}) {
    for (int i = 0; i < count; ++i) {
      Node node = graph.input();
      for (const Operator& op : levels) node = node.then(op);
      if (normalize) node = node.then(Normalize{IMAGENET_MEAN, IMAGENET_STD});
      for (const Operator& op : last) node = node.then(op);
      graph.output(count == 1 ? name : name + std::to_string(i), node);
    }
  }

  bool normalize;
  Graph graph{};
};

Range about(double middle, double reach) { return {middle - reach, middle + reach}; }

Chain distorted(const RandomResizedCrop& crop, const ColorJitter& jitter, double blur) {
  const int kernel = crop.size.width / 10 | 1;
  return {crop, RandomHorizontalFlip{}, RandomApply{{jitter}, 0.8}, RandomGrayscale{0.2},
          RandomApply{{GaussianBlur{kernel}}, blur}};
}

Chain dino_view(int side, Range scale, double blur) {
  return distorted({.size = side, .scale = scale, .interpolation = Interpolation::bicubic},
                   {about(1, 0.4), about(1, 0.4), about(1, 0.2), about(0, 0.1)}, blur);
}

}  // namespace

Graph recipe_graph(std::string_view name, bool normalize) {
  RecipeViews views{normalize};
  const auto before_basic = [&](const Operator& first) {
    views.add("image", 1, {first, RandomResizedCrop{kCropSide}, RandomHorizontalFlip{}});
  };
  if (name == "basic") {
    views.add("image", 1, {RandomResizedCrop{kCropSide}, RandomHorizontalFlip{}});
  } else if (name == "eval") {
    views.add("image", 1, {Resize{256}, CenterCrop{224}});
  } else if (name == "torchvision") {
    views.add("image", 1,
              {RandomResizedCrop{176}, RandomHorizontalFlip{},
               TrivialAugmentWide{.interpolation = Interpolation::bilinear}},
              {RandomErasing{0.1}, RandomChoice{{MixUp{0.2}, CutMix{1.0}}}});
  } else if (name == "simclr") {
    const ColorJitter jitter{about(1, 0.8), about(1, 0.8), about(1, 0.8), about(0, 0.2)};
    views.add("view", 2, distorted({224}, jitter, 0.5));
  } else if (name == "dino") {
    views.add("global1", 1, dino_view(224, {0.4, 1.0}, 1.0));
    Chain second = dino_view(224, {0.4, 1.0}, 0.1);
    second.emplace_back(RandomSolarize{128, 0.2});
    views.add("global2", 1, second);
    views.add("local", 8, dino_view(96, {0.05, 0.4}, 0.5));
  } else if (name == "two-resizes") {
    views.add("image", 1, {Resize{256}, RandomResizedCrop{224}});
  } else if (name == "padded-crop") {
    views.add("image", 1, {Resize{224}, RandomCrop{.size = 224, .padding = 16}});
  } else if (name == "rotation-first") {
    before_basic(RandomRotation{.degrees = {-15, 15}});
  } else if (name == "randaugment-first") {
    before_basic(RandAugment{});
  } else if (name == "jitter-first") {
    before_basic(ColorJitter{about(1, 0.4), about(1, 0.4), about(1, 0.4), about(0, 0.1)});
  } else if (name == "timm") {
    views.add("image", 1, {RandomResizedCrop{kCropSide}, RandomHorizontalFlip{}, TimmAugment{}});
  } else {
    throw std::invalid_argument("there is no recipe '" + std::string(name) + "'");
  }
  return views.graph;
}

}  // namespace pinfeed::bench
