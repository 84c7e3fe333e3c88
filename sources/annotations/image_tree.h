#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sources/folder/scan.h"

namespace pinfeed::detail {

/// A folder's path. Both forms end in a slash.
struct FolderPath {
  /// Throws SourceError if it is empty, or no folder.
  explicit FolderPath(const std::filesystem::path& path);

  std::string shown;     ///< as the user gave it
  std::string absolute;  ///< so that a change of working folder does no harm
};

/// A path without its extension.
std::string_view without_extension(std::string_view path);
/// A path's extension, in lower case and with no dot.
std::string extension_of(std::string_view path);

/// The images at any depth of a folder.
struct ImageTree {
  /// Throws SourceError if there are none. `with_arrays` makes .npy files count.
  ImageTree(const std::filesystem::path& folder, bool with_arrays);

  std::string path(std::size_t index) const {
    return std::string(root.absolute).append(images[index]);
  }
  std::string name(std::size_t index) const {
    return std::string(root.shown).append(images[index]);
  }
  std::optional<std::size_t> typical_bytes() const;
  std::uint64_t digest() const;

  FolderPath root;
  FolderScan files;
  /// The images' paths, relative to `root` and sorted. They point into `files`.
  std::vector<std::string_view> images;
};

}  // namespace pinfeed::detail
