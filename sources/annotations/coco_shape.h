#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pinfeed/targets.h"
#include "sources/annotations/json_reader.h"

namespace pinfeed::detail {

/// The box, mask and keypoints of one COCO annotation. The parser reuses one for all annotations.
class CocoShape {
 public:
  void clear();
  /// Reads the value of "bbox", "segmentation" or "keypoints". False for any other key.
  bool read(std::string_view key, JsonReader& json);
  /// Appends its compact form. Throws SourceError, with `place`, if its parts make no sense.
  void pack(std::string& out, JsonReader::Place place) const;

  bool has_silhouette() const { return !vertices_.empty() || !runs_.empty(); }
  std::size_t keypoint_count() const { return keypoints_.size() / 3; }

  /// Adds a shape that `pack` wrote to `objects`. If it has fewer keypoints than `keypoints_each`,
  /// invisible ones are added.
  static void unpack(std::string_view packed, bool with_silhouette, Objects& objects);

 private:
  void read_polygons(JsonReader& json);
  void read_runs(JsonReader& json);
  void check(JsonReader::Place place) const;
  /// The box around the silhouette, or else around the keypoints.
  std::optional<BoundingBox> hull() const;

  std::vector<double> box_;
  std::vector<double> keypoints_;
  std::vector<double> vertices_;  // of one polygon after another
  std::vector<std::size_t> polygon_sizes_;
  std::vector<double> runs_;
  std::vector<double> size_;  // of the image that the runs cover
};

}  // namespace pinfeed::detail
