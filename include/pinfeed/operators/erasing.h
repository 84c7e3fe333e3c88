#pragma once

#include <string_view>
#include <vector>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// Fills a random rectangle with `value`: one number, or one for each channel. Those are levels
/// before Normalize, and normalised values after it. An empty `value` means noise: uniform levels
/// before Normalize, and standard normal values after it.
struct RandomErasing {
  static constexpr std::string_view name = "RandomErasing";
  double p = 0.5;
  Range scale{0.02, 0.33};
  Range ratio{0.3, 3.3};
  std::vector<double> value{0.0};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
