#include <array>

#include "pinfeed/operators/warps.h"
#include "plan/operators/affine.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

/// The map that takes these points, clockwise from the top left, to the corners of an image of this
/// size. It is the inverse of the map from the unit square to them (Heckbert, 1989).
std::array<double, 8> map_to_corners(const std::array<detail::Point, 4>& points, Size size) {
  const auto [x0, y0] = points[0];
  const auto [x1, y1] = points[1];
  const auto [x2, y2] = points[2];
  const auto [x3, y3] = points[3];
  const double skew_x = x0 - x1 + x2 - x3;
  const double skew_y = y0 - y1 + y2 - y3;
  const double area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const double g = (skew_x * (y3 - y2) - (x3 - x2) * skew_y) / area;
  const double h = ((x1 - x2) * skew_y - skew_x * (y1 - y2)) / area;
  const double a = x1 - x0 + g * x1;
  const double b = x3 - x0 + h * x3;
  const double d = y1 - y0 + g * y1;
  const double e = y3 - y0 + h * y3;
  const double right = size.width - 1;
  const double bottom = size.height - 1;
  std::array<double, 8> m{right * (e - y0 * h),  right * (x0 * h - b),  right * (b * y0 - x0 * e),
                          bottom * (y0 * g - d), bottom * (a - x0 * g), bottom * (x0 * d - a * y0),
                          d * h - e * g,         b * g - a * h};
  for (double& value : m) value = static_cast<float>(value / (a * e - b * d));  // as torchvision
  return m;
}

}  // namespace

void RandomPerspective::outline(Outline& outline) const {
  outline.warps();
  detail::require_within("distortion_scale", distortion_scale, 0, 1);
  detail::require_probability(p);
  detail::require_warp_filter(interpolation);
  detail::require_fill(fill);
}

void RandomPerspective::plan(Plan& plan, Random& random) const {
  const Size size = plan.size();
  if (!random.chance(p) || size.width < 2 || size.height < 2) return;
  const auto near_edge = [&](int length, bool is_far) -> double {
    const int half = length / 2;
    const int inset = random.between(0, static_cast<int>(distortion_scale * half));
    return is_far ? length - 1 - inset : inset;
  };
  std::array<detail::Point, 4> corners{};
  for (std::size_t i = 0; i < corners.size(); ++i) {
    corners[i] = {near_edge(size.width, i == 1 || i == 2), near_edge(size.height, i >= 2)};
  }
  plan.perspective(map_to_corners(corners, size), size, interpolation, fill);
}

}  // namespace pinfeed
