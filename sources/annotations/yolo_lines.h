// The text of YOLO's label files. Coordinates are fractions of the image's sides.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pinfeed/targets.h"

namespace pinfeed::detail {

struct YoloLine {
  /// The box that the line gives by its centre and size, or else the box around its polygon.
  BoundingBox box() const;
  /// Whether the numbers can be read as a box within the image, and then keypoints in that box with
  /// `stride` numbers each. A polygon may pass by chance.
  bool fits_pose(std::size_t stride) const;

  std::int64_t label = 0;
  std::vector<double> numbers;
};

/// Parses a label file. Throws SampleError, with the line's number, for a line that is no box or
/// polygon, or whose class id is not below `classes`. With `classes` of 0, any id passes.
std::vector<YoloLine> parse_yolo(std::string bytes, std::size_t classes);

}  // namespace pinfeed::detail
