#pragma once

#include <string>
#include <vector>

#include "loader/bottleneck.h"
#include "loader/recipe.h"

namespace pinfeed::detail {

/// What would lift a limit for this loader, a sentence or two for each remedy.
std::vector<std::string> advice_on(Limit limit, const Effort& effort, const Recipe& recipe);

}  // namespace pinfeed::detail
