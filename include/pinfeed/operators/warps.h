#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// Turns anticlockwise about `center` (x, y; by default the middle). With `expand` the result holds
/// the whole image, so its size is no longer fixed.
struct RandomRotation {
  static constexpr std::string_view name = "RandomRotation";
  Range degrees;
  Interpolation interpolation = Interpolation::nearest;
  bool expand = false;
  std::optional<std::array<double, 2>> center{};
  Fill fill{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// `translate` is the largest shift in x and y, as shares of the width and height. Shears are in
/// degrees.
struct RandomAffine {
  static constexpr std::string_view name = "RandomAffine";
  Range degrees;
  std::optional<std::array<double, 2>> translate{};
  std::optional<Range> scale{};
  std::optional<Range> shear_x{};
  std::optional<Range> shear_y{};
  Interpolation interpolation = Interpolation::nearest;
  Fill fill{};
  std::optional<std::array<double, 2>> center{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Moves each corner inwards, by up to `distortion_scale` of half the width and height.
struct RandomPerspective {
  static constexpr std::string_view name = "RandomPerspective";
  double distortion_scale = 0.5;
  double p = 0.5;
  Interpolation interpolation = Interpolation::bilinear;
  Fill fill{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
