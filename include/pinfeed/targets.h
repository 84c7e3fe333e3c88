// What a sample has besides its image and its columns. Coordinates are those of the upright image,
// and lie on pixel edges: the first pixel spans 0 to 1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pinfeed/types.h"

namespace pinfeed {

/// A second picture of the same scene, which gets the first view's geometry.
struct CompanionSpec {
  enum class Kind {
    masks,   ///< class numbers, which are never blended
    images,  ///< treated like the view, colour included
    planes,  ///< numbers in the file's own units
  };

  /// Its field.
  std::string name;
  Kind kind = Kind::masks;
  /// For images: how many times longer its sides are than the main image's.
  int scale = 1;

  bool operator==(const CompanionSpec&) const = default;
};

/// The targets that every sample of a source has.
struct TargetSpec {
  std::vector<CompanionSpec> companions{};
  bool boxes = false;
  bool box_labels = false;
  bool instances = false;
  bool keypoints = false;

  bool empty() const { return *this == TargetSpec{}; }
  bool operator==(const TargetSpec&) const = default;
};

struct BoundingBox {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  bool operator==(const BoundingBox&) const = default;
};

struct Keypoint {
  double x = 0;
  double y = 0;
  double visibility = 0;
};

/// The pixels that one object covers, in one of COCO's two forms. With neither, it covers none.
struct Silhouette {
  /// Each is x, y, x, y and so on. They are united, so one inside another is no hole.
  std::vector<std::vector<double>> polygons{};
  /// The lengths of runs that are outside and inside in turn, down one column after another.
  std::vector<std::uint32_t> runs{};
  /// Of the image that the runs cover.
  Size size{};
};

/// The objects in one image. Each list that the source has holds an entry for every box.
struct Objects {
  std::vector<BoundingBox> boxes{};
  std::vector<std::int64_t> labels{};
  std::vector<Silhouette> instances{};
  /// `keypoints_each` for one box after another.
  std::vector<Keypoint> keypoints{};
  std::size_t keypoints_each = 0;
  /// Whether boxes and keypoints are fractions of the image's sides, as in YOLO's files.
  bool relative = false;
  /// The size that the annotations say the image has. An image of another size is a bad sample.
  std::optional<Size> image_size{};
};

}  // namespace pinfeed
