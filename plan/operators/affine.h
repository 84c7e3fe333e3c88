// torchvision's affine and rotate, as calls of Plan::warp. They are defined in warps.cpp.
#pragma once

#include <array>
#include <optional>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

using Point = std::array<double, 2>;

struct Affine {
  double degrees = 0;
  Point translate{};
  double scale = 1;
  Point shear{};  ///< in degrees
  std::optional<Point> center{};
};

void affine(Plan& plan, const Affine& transform, Interpolation interpolation, Fill fill);
void rotate(Plan& plan, double degrees, Interpolation interpolation, Fill fill, bool expand = false,
            std::optional<Point> center = {});

}  // namespace pinfeed::detail
