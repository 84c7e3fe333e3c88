// Single changes to a plan, with given parameters, as in torchvision's functional API. Operators
// and policies draw the parameters.
#pragma once

#include <array>
#include <optional>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

// In center_crop.cpp.
/// Pads up to `size`, with an odd pixel below and to the right.
void pad_around(Plan& plan, Size size, Fill fill);

// In color.cpp.
void adjust_brightness(Plan& plan, double factor);
void adjust_contrast(Plan& plan, double factor);
void adjust_saturation(Plan& plan, double factor);
void adjust_hue(Plan& plan, double turns);
void to_gray(Plan& plan);
/// Channel i becomes what channel `order[i]` was.
void permute_channels(Plan& plan, std::array<int, 3> order);
/// `pixels` has 256: each holds the new red, green and blue of one level.
void look_up(Plan& plan, std::vector<int> pixels);
void solarize(Plan& plan, double threshold);
void posterize(Plan& plan, int bits);
void autocontrast(Plan& plan);
void equalize(Plan& plan);

// In filters.cpp.
void adjust_sharpness(Plan& plan, double factor);
/// torchvision's. The image is larger than half of the kernel.
void gaussian_blur(Plan& plan, Size kernel, double sigma_x, double sigma_y);
/// Pillow's ImageFilter.GaussianBlur.
void pillow_blur(Plan& plan, double radius_x, double radius_y);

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
