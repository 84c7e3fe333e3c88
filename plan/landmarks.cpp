#include "plan/landmarks.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pinfeed::detail {
namespace {

std::pair<double, double> mapped(const Homography& m, double x, double y) {
  const double depth = m[6] * x + m[7] * y + m[8];
  return {(m[0] * x + m[1] * y + m[2]) / depth, (m[3] * x + m[4] * y + m[5]) / depth};
}

/// The box around the four corners, cut to the image. A box with no area keeps none.
BoundingBox mapped(const Homography& m, const BoundingBox& box, Size image) {
  if (box.right <= box.left || box.bottom <= box.top) return {};
  BoundingBox around{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const double corner_x : {box.left, box.right}) {
    for (const double corner_y : {box.top, box.bottom}) {
      const auto [x, y] = mapped(m, corner_x, corner_y);
      if (!std::isfinite(x + y)) return {};
      around = {std::min(around.left, x), std::min(around.top, y), std::max(around.right, x),
                std::max(around.bottom, y)};
    }
  }
  const auto within = [](double at, double length) { return std::clamp(at, 0.0, length); };
  return {within(around.left, image.width), within(around.top, image.height),
          within(around.right, image.width), within(around.bottom, image.height)};
}

Homography product(const Homography& second, const Homography& first) {
  Homography both{};
  for (std::size_t i = 0; i < both.size(); ++i) {
    for (std::size_t k = 0; k < 3; ++k) both[i] += second[i / 3 * 3 + k] * first[3 * k + i % 3];
  }
  return both;
}

/// The same map, scaled so that its last number is 1 where that can be.
Homography normalized(Homography m) {
  const double last = m[8];
  for (double& value : m) value /= last != 0 ? last : 1;
  return m;
}

}  // namespace

void Landmarks::move(const Homography& forward, Size result) {
  transform = normalized(product(forward, transform));
  for (BoundingBox& box : boxes) box = mapped(forward, box, result);
  for (Keypoint& point : keypoints) {
    const auto [x, y] = mapped(forward, point.x, point.y);
    const bool is_inside = x >= 0 && y >= 0 && x < result.width && y < result.height;
    point = std::isfinite(x + y) ? Keypoint{x, y, is_inside ? point.visibility : 0} : Keypoint{};
  }
}

// A map is the same at any scale, so the adjugate serves as the inverse.
void Landmarks::warp(const Homography& backward, Size result) {
  const auto at = [&](std::size_t row, std::size_t column) {
    return backward[row % 3 * 3 + column % 3];
  };
  Homography forward{};
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t column = 0; column < 3; ++column) {
      forward[3 * column + row] = at(row + 1, column + 1) * at(row + 2, column + 2) -
                                  at(row + 1, column + 2) * at(row + 2, column + 1);
    }
  }
  move(normalized(forward), result);
}

// A box flips to W - x, but a keypoint to W - 1 - x, as if it named a pixel.
void Landmarks::flip(bool horizontally, Size size) {
  for (Keypoint& point : keypoints) (horizontally ? point.x : point.y) += 1;
  const double width = size.width;
  const double height = size.height;
  move(horizontally ? Homography{-1, 0, width, 0, 1, 0, 0, 0, 1}
                    : Homography{1, 0, 0, 0, -1, height, 0, 0, 1},
       size);
}

}  // namespace pinfeed::detail
