#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "pinfeed/targets.h"

namespace pinfeed::detail {

/// The smallest box around some points.
struct PointHull {
  void add(double x, double y) {
    const BoundingBox old = box.value_or(BoundingBox{x, y, x, y});
    box = {std::min(old.left, x), std::min(old.top, y), std::max(old.right, x),
           std::max(old.bottom, y)};
  }

  /// Adds a polygon's vertices, given as x, y, x, y and so on.
  void add(std::span<const double> polygon) {
    for (std::size_t i = 0; i + 1 < polygon.size(); i += 2) add(polygon[i], polygon[i + 1]);
  }

  /// Empty until there is a point.
  std::optional<BoundingBox> box;
};

}  // namespace pinfeed::detail
