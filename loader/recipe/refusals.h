#pragma once

#include "loader/recipe/recipe.h"

namespace pinfeed::detail {

/// Throws std::invalid_argument if the source, the operators, the fields and the options are each
/// sound, but cannot work together.
void refuse_conflicts(const Recipe& recipe, const GraphData& graph);

}  // namespace pinfeed::detail
