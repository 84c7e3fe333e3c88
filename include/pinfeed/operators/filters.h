#pragma once

#include <string_view>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// The kernel's sides are odd. Edges are reflected, so the image must be larger than half of it.
struct GaussianBlur {
  static constexpr std::string_view name = "GaussianBlur";
  Size kernel_size;
  Range sigma{0.1, 2.0};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Pillow's ImageFilter.GaussianBlur, which is three box blurs along each axis. The radius is drawn
/// uniformly, and is at most 256.
struct PillowBlur {
  static constexpr std::string_view name = "PillowBlur";
  Range radius{0.1, 2.0};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// A factor of 0 blurs, 1 changes nothing, and 2 sharpens.
struct RandomAdjustSharpness {
  static constexpr std::string_view name = "RandomAdjustSharpness";
  double sharpness_factor;
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
