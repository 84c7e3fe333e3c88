#pragma once

#include <string>
#include <vector>

#include "loader/recipe/recipe.h"
#include "loader/stats/bottleneck.h"

namespace pinfeed::detail {

/// What would lift a limit for this loader, a sentence or two for each remedy.
std::vector<std::string> advice_on(Limit limit, const Period& recent, const Recipe& recipe);

/// How large a cache would lift that limit, if one would.
std::optional<std::string> advice_on_cache(Limit limit, const Counts& recent, const Recipe& recipe);

}  // namespace pinfeed::detail
