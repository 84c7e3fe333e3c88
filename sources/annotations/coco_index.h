#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pinfeed/sample.h"
#include "sources/index/index.h"
#include "sources/index/rows.h"

namespace pinfeed::detail {

/// All that a COCO file says of its images, so that the file is not read again.
class CocoIndex {
 public:
  /// Loads the index from the cache, or else parses the file. Throws SourceError.
  explicit CocoIndex(const std::filesystem::path& file);

  std::size_t size() const { return rows_.size(); }
  std::string_view file_name(std::size_t image) const;
  /// Sets the sample's objects and its column "image_id".
  void fill(std::size_t image, Sample& sample) const;

  TargetSpec spec{.boxes = true, .box_labels = true};
  std::vector<std::string> classes;
  std::vector<std::int64_t> category_ids;
  /// A hash of the images' ids and file names.
  std::uint64_t digest = 0;

 private:
  Index index_;
  Rows rows_;
  bool has_text_ids_ = false;
  std::size_t keypoints_each_ = 0;
};

}  // namespace pinfeed::detail
