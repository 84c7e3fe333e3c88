#include "benchmark/recipes.h"

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string_view>

#include "pinfeed/pinfeed.h"

namespace pinfeed::bench {
namespace {

using Definition = nlohmann::ordered_json;
using Chain = std::vector<Operator>;

const Definition& recipes() {
  static const Definition parsed = [] {
    const std::string_view embedded =
#include "recipes.inc"
        ;
    return Definition::parse(embedded.substr(embedded.find('\n')));  // after the #line
  }();
  return parsed;
}

Chain chain_of(const Definition& operators);

/// Knows the operators and the arguments that the recipes use. A test holds every recipe to the
/// bytes that it gives in Python, and so fails if one is missing here.
Operator operator_of(const Definition& defined) {
  const auto is = [&](std::string_view name) { return defined.at("operator") == name; };
  const auto whole = [&](const char* key) { return defined.at(key).get<int>(); };
  const auto real = [&](const char* key) { return defined.at(key).get<double>(); };
  const auto about = [&](double middle, const char* key) {
    return Range{middle - real(key), middle + real(key)};
  };
  const Interpolation filter = defined.value("interpolation", "") == "bicubic"
                                   ? Interpolation::bicubic
                                   : Interpolation::bilinear;
  if (is(RandomResizedCrop::name)) {
    RandomResizedCrop crop{.size = whole("size"), .interpolation = filter};
    if (defined.contains("scale")) {
      crop.scale = {defined["scale"][0].get<double>(), defined["scale"][1].get<double>()};
    }
    return crop;
  }
  if (is(Resize::name)) return Resize{whole("size")};
  if (is(CenterCrop::name)) return CenterCrop{whole("size")};
  if (is(RandomCrop::name)) return RandomCrop{.size = whole("size"), .padding = whole("padding")};
  if (is(RandomHorizontalFlip::name)) return RandomHorizontalFlip{};
  if (is(RandomRotation::name)) return RandomRotation{.degrees = about(0, "degrees")};
  if (is(ColorJitter::name)) {
    return ColorJitter{about(1, "brightness"), about(1, "contrast"), about(1, "saturation"),
                       about(0, "hue")};
  }
  if (is(RandomGrayscale::name)) return RandomGrayscale{real("p")};
  if (is(RandomSolarize::name)) return RandomSolarize{real("threshold"), real("p")};
  if (is(GaussianBlur::name)) return GaussianBlur{whole("kernel_size")};
  if (is(RandAugment::name)) return RandAugment{};
  if (is(TimmAugment::name)) return TimmAugment{};
  if (is(TrivialAugmentWide::name)) return TrivialAugmentWide{.interpolation = filter};
  if (is(RandomErasing::name)) return RandomErasing{real("p")};
  if (is(MixUp::name)) return MixUp{real("alpha")};
  if (is(CutMix::name)) return CutMix{real("alpha")};
  if (is(RandomApply::name)) return RandomApply{chain_of(defined.at("transforms")), real("p")};
  if (is(RandomChoice::name)) return RandomChoice{chain_of(defined.at("transforms"))};
  throw std::logic_error("a recipe has an operator that pinfeed-bench lacks: " + defined.dump());
}

Chain chain_of(const Definition& operators) {
  Chain chain;
  for (const Definition& each : operators) chain.push_back(operator_of(each));
  return chain;
}

}  // namespace

const std::vector<std::string>& recipe_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> keys;
    for (const auto& recipe : recipes().items()) keys.push_back(recipe.key());
    return keys;
  }();
  return names;
}

Graph recipe_graph(const std::string& name, bool normalize) {
  const Definition& recipe = recipes().at(name);
  Chain last = chain_of(recipe.value("after_normalize", Definition::array()));
  if (normalize) last.insert(last.begin(), Normalize{IMAGENET_MEAN, IMAGENET_STD});
  if (recipe.contains("mix")) last.push_back(operator_of(recipe["mix"]));

  Graph graph;
  for (const Definition& view : recipe.at("views")) {
    const int count = view.value("count", 1);
    for (int i = 0; i < count; ++i) {
      Node node = graph.input();
      for (const Operator& op : chain_of(view.at("operators"))) node = node.then(op);
      for (const Operator& op : last) node = node.then(op);
      graph.output(view.at("name").get<std::string>() + (count == 1 ? "" : std::to_string(i)),
                   node);
    }
  }
  return graph;
}

}  // namespace pinfeed::bench
