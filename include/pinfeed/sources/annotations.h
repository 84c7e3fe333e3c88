// Images with targets: companion files, COCO's JSON and YOLO's text files. All must be local.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pinfeed/source.h"

namespace pinfeed {

/// How the stem of an image's file becomes that of its companion's.
struct CompanionNaming {
  /// Each occurrence of the first text becomes the second.
  std::optional<std::pair<std::string, std::string>> replace{};
  /// Appended after that.
  std::string suffix{};
};

/// A folder with a file for each image, at the image's relative path and with any extension.
struct CompanionFolder {
  CompanionSpec::Kind kind = CompanionSpec::Kind::masks;
  std::filesystem::path folder{};
  CompanionNaming naming{};
  int scale = 1;
};

/// Class numbers: gray levels or palette indices.
CompanionFolder masks(std::filesystem::path folder, CompanionNaming naming = {});
/// Pictures that are treated like the view. Their sides are `scale` times the main image's.
CompanionFolder images(std::filesystem::path folder, CompanionNaming naming = {}, int scale = 1);
/// Numbers in the file's own units.
CompanionFolder planes(std::filesystem::path folder, CompanionNaming naming = {});

/// The images and .npy files at any depth of a folder, unlabelled and sorted by path, with a
/// companion for each field name. A sample that lacks one is bad. It is a SourceError if all do, or
/// if two files could be one companion.
std::shared_ptr<Source> paired(
    const std::filesystem::path& images,
    const std::vector<std::pair<std::string, CompanionFolder>>& companions);

class Coco : public Source {
 public:
  /// The file's id for each of classes().
  virtual std::vector<std::int64_t> category_ids() const = 0;
};

/// The images of a COCO JSON file, in order of id, with the column "image_id". Crowd annotations
/// are left out. Box labels index classes(), which are the categories in order of id.
std::shared_ptr<Coco> coco(const std::filesystem::path& images,
                           const std::filesystem::path& annotations);

struct YoloOptions {
  /// The folder of text files. By default "labels" stands for the last "images" in an image's path,
  /// and with no such folder the text file lies beside the image.
  std::optional<std::filesystem::path> labels{};
  /// Class names by id. A sample with a class past them is bad.
  std::vector<std::string> classes{};
};

/// The images at any depth of a folder, sorted by path, with the boxes of their text files. An
/// image without one has no boxes, and a polygon gives the box around it.
std::shared_ptr<Source> yolo(const std::filesystem::path& images, const YoloOptions& options = {});

}  // namespace pinfeed
