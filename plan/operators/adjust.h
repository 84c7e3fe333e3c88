// Single changes to a plan, with given parameters, as in torchvision's functional API. Operators
// and policies draw the parameters.
#pragma once

#include <array>
#include <optional>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

// In color.cpp.
void adjust_brightness(Plan& plan, double factor);
void adjust_contrast(Plan& plan, double factor);
void adjust_saturation(Plan& plan, double factor);
void solarize(Plan& plan, double threshold);
void posterize(Plan& plan, int bits);
void autocontrast(Plan& plan);
void equalize(Plan& plan);

// In filters.cpp.
void adjust_sharpness(Plan& plan, double factor);

// In warps.cpp.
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
