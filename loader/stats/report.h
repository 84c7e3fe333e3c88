#pragma once

#include <string>

#include "loader/recipe/recipe.h"
#include "loader/stats/recent_steps.h"

namespace pinfeed::detail {

/// The text of Loader::report.
std::string report_on(const Period& recent, const LoaderStats& total, const Recipe& recipe);

}  // namespace pinfeed::detail
