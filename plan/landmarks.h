#pragma once

#include <array>
#include <vector>

#include "pinfeed/targets.h"

namespace pinfeed::detail {

/// A map of the plane, as the rows of a 3 by 3 matrix.
using Homography = std::array<double, 9>;

/// The points that a plan moves along with the pixels, by torchvision's rules. Each step clamps the
/// boxes and hides the keypoints that it leaves outside, so no later step brings them back.
struct Landmarks {
  std::vector<BoundingBox> boxes{};
  std::vector<Keypoint> keypoints{};
  /// From the upright image's coordinates to the present ones.
  Homography transform{1, 0, 0, 0, 1, 0, 0, 0, 1};

  /// For a step that takes each point through `forward`, onto an image of size `result`.
  void move(const Homography& forward, Size result);
  /// The same, for one in which each point of the result shows where `backward` takes it.
  void warp(const Homography& backward, Size result);
  void flip(bool horizontally, Size size);
};

}  // namespace pinfeed::detail
