#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pinfeed::detail {

/// Many paths in one allocation.
class PathList {
 public:
  void add(std::string_view folder, std::string_view file) {
    ends_.push_back(text_.append(folder).append(file).size());
  }
  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
    return std::string_view(text_).substr(begin, ends_[index] - begin);
  }

 private:
  std::string text_;
  std::vector<std::size_t> ends_;
};

/// A dataset folder's images, relative to it and in torchvision's order.
struct FolderScan {
  PathList paths;
  /// Sorted. Empty if the folder is flat.
  std::vector<std::string> classes;
  /// For each class, the index past its last image.
  std::vector<std::size_t> class_ends;
};

/// `root` ends in a slash. Throws SourceError if a folder cannot be read, or none has an image.
FolderScan scan_folder(const std::string& root);

}  // namespace pinfeed::detail
