#include "sources/folder_scan.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

namespace fs = std::filesystem;

/// Formats that cannot be decoded are listed too, so that they are reported and not passed over.
bool has_image_extension(const fs::path& path) {
  constexpr std::array<std::string_view, 16> kExtensions{
      ".jpg", ".jpeg", ".jpe",  ".jfif", ".mpo", ".png", ".webp", ".bmp",
      ".gif", ".tif",  ".tiff", ".pbm",  ".pgm", ".ppm", ".pnm",  ".avif"};
  std::string extension = path.extension().string();
  for (char& c : extension) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return std::ranges::count(kExtensions, extension) != 0;
}

/// Whether `outer` is `inner` or holds it. Both are canonical.
bool encloses(const fs::path& outer, const fs::path& inner) {
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

struct Listing {
  std::vector<std::string> images;
  std::vector<std::string> folders;
};

/// One folder's visible entries, sorted. `trail` holds the real paths of the folders that led here,
/// its own included; a link to one of them, or to what holds one, is a loop.
Listing list(const fs::path& folder, const std::vector<fs::path>& trail) {
  Listing listing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (name.starts_with('.')) continue;
    std::error_code dangling;  // such a link counts as a file, and fails by name when it is read
    if (!entry.is_directory(dangling)) {
      if (has_image_extension(entry.path())) listing.images.push_back(std::move(name));
    } else if (!entry.is_symlink() || std::ranges::none_of(trail, [&](const fs::path& passed) {
                 return encloses(fs::canonical(entry.path()), passed);
               })) {
      listing.folders.push_back(std::move(name));
    }
  }
  std::ranges::sort(listing.images);
  std::ranges::sort(listing.folders);
  return listing;
}

/// Images by folder. A map, because torchvision sorts a class's folders by their whole paths.
using Tree = std::map<std::string, std::vector<std::string>>;

// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders, which the limit on paths bounds
void walk(const std::string& root, const std::string& folder, std::vector<fs::path>& trail,
          Tree& tree) {
  trail.push_back(fs::canonical(root + folder));
  Listing listing = list(root + folder, trail);
  tree[folder] = std::move(listing.images);
  for (const std::string& child : listing.folders)
    walk(root, text(folder, "/", child), trail, tree);
  trail.pop_back();
}

}  // namespace

FolderScan scan_folder(const std::string& root) {
  FolderScan scan;
  try {
    std::vector trail{fs::canonical(root)};
    const Listing top = list(root, trail);
    for (const std::string& name : top.folders) {
      Tree tree;
      walk(root, name, trail, tree);
      for (const auto& [folder, images] : tree) {
        const std::string prefix = folder + "/";
        for (const std::string& image : images) scan.paths.add(prefix, image);
      }
      scan.classes.push_back(name);
      scan.class_ends.push_back(scan.paths.size());
    }
    if (scan.paths.size() == 0) {
      scan = {};
      for (const std::string& image : top.images) scan.paths.add("", image);
    }
  } catch (const fs::filesystem_error& error) {
    const std::string folder = error.path1().empty() ? root : error.path1().string();
    throw SourceError(text("cannot read the folder ", folder, ": ", error.code().message()));
  }
  if (scan.paths.size() == 0) {
    throw SourceError(text("the folder ", root, " holds no images, itself or in class folders"));
  }
  return scan;
}

}  // namespace pinfeed::detail
