#pragma once

#include <string>
#include <vector>

#include "sources/folder/scan_part.h"
#include "sources/index/index.h"
#include "sources/index/rows.h"

namespace pinfeed::detail {

/// A dataset folder's images, relative to it and in torchvision's order.
struct FolderScan {
  explicit FolderScan(Index sections);

  Index index;
  /// One part for each class, or a single one if the folder is flat.
  Rows paths;
  /// The class folders' names, sorted. Empty if the folder is flat.
  std::vector<std::string> classes;
  /// A sentence on the files that look like images and are not taken. Empty if there are none.
  std::string left_out;
  /// A hash of the paths.
  std::uint64_t digest = 0;
};

/// `root` ends in a slash. Throws SourceError if a folder cannot be read, or none has an image.
/// The scan of a large folder is cached.
FolderScan scan_folder(const std::string& root, const Extensions& extensions);

/// As scan_folder, but it takes every visible file at any depth, sorted by path, and finds no
/// classes. There may be none.
FolderScan scan_files(const std::string& root);

}  // namespace pinfeed::detail
