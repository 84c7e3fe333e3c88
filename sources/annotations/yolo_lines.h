// The text of YOLO's label files. Coordinates are fractions of the image's sides.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pinfeed/targets.h"

namespace pinfeed::detail {

struct YoloLine {
  /// A centre and a size, or the box around a polygon.
  BoundingBox box() const;
  /// Whether it makes sense as a box within the image, and then points in that box with `stride`
  /// numbers each. A polygon may do so by chance.
  bool fits_pose(std::size_t stride) const;

  std::int64_t label = 0;
  std::vector<double> numbers;
};

/// Throws SampleError, with the line's number, for one that is no box or polygon, or whose class is
/// past `classes`, unless that is 0.
std::vector<YoloLine> parse_yolo(std::string bytes, std::size_t classes);

}  // namespace pinfeed::detail
