// The named recipes. python/pinfeed/_recipes.json defines them, for this program and for Python.
#pragma once

#include <string>
#include <vector>

#include "pinfeed/graph.h"

namespace pinfeed::bench {

/// The side of the square crop of "basic".
inline constexpr int kCropSide = 224;

/// In the order in which they are measured.
const std::vector<std::string>& recipe_names();

/// The graph of one of recipe_names(). Its views share nothing but the decode.
Graph recipe_graph(const std::string& name, bool normalize);

}  // namespace pinfeed::bench
