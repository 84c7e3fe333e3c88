#pragma once

#include <string_view>
#include <vector>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

inline const std::vector<double> IMAGENET_MEAN{0.485, 0.456, 0.406};
inline const std::vector<double> IMAGENET_STD{0.229, 0.224, 0.225};

/// Gives (level / 255 - mean) / std, with one value for all channels or one for each. Under
/// Color::raw it gives (value - mean) / std, in the file's own units.
struct Normalize {
  static constexpr std::string_view name = "Normalize";
  std::vector<double> mean;
  std::vector<double> std;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
