#pragma once

#include <array>
#include <string_view>

#include "pinfeed/graph.h"

namespace pinfeed::bench {

/// The side of the square crop of "basic".
inline constexpr int kCropSide = 224;

inline constexpr std::array<std::string_view, 11> kRecipes{
    "basic",       "eval",           "torchvision",       "simclr",       "dino", "two-resizes",
    "padded-crop", "rotation-first", "randaugment-first", "jitter-first", "timm"};

/// The graph of one of kRecipes. python/pinfeed/_recipes.py has the same ones for pf.Loader
/// and torchvision, and a test holds the two files to the same bytes.
Graph recipe_graph(std::string_view name, bool normalize);

}  // namespace pinfeed::bench
