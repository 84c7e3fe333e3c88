// The sections of a folder's index: every folder's path and stamp; the digest and the class names;
// then two for each part of the rows; and if images of other formats were left out, their counts.
#include "sources/folder/scan.h"

#include <sys/vfs.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <thread>

#include "core/files/cache.h"
#include "core/messages/progress.h"
#include "core/text.h"
#include "storage/local/stamp.h"

namespace pinfeed::detail {
namespace {

namespace fs = std::filesystem;

/// Fewer images take only a few milliseconds to list, so their index is not cached.
constexpr std::size_t kImagesWorthCaching = 10'000;

/// Whether `outer` is `inner` or holds it. Both are canonical.
bool encloses(const fs::path& outer, const fs::path& inner) {
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

/// Walks one class folder, or the root alone.
class FolderWalk {
 public:
  struct Listing {
    std::vector<std::string> images;
    std::vector<std::string> folders;
  };

  /// Without `extensions`, any file counts as an image.
  FolderWalk(std::string root, fs::path real_root, const Extensions* extensions)
      : root_(std::move(root)), ancestors_{std::move(real_root)}, extensions_(extensions) {}

  /// One folder's visible entries, sorted. `folder` is empty or ends in a slash.
  Listing list(const std::string& folder, Progress* progress = nullptr) {
    watch(folder);
    Listing listing;
    for (const fs::directory_entry& entry : fs::directory_iterator(root_ + folder)) {
      if (progress != nullptr) progress->advance(0);
      const std::string& path = entry.path().native();
      std::string name = path.substr(path.rfind('/') + 1);
      if (is_hidden_name(name)) continue;
      std::error_code dangling;  // such a link counts as a file, and fails by name when it is read
      if (entry.is_directory(dangling)) {
        if (!entry.is_symlink() || !is_loop(entry)) listing.folders.push_back(std::move(name));
        continue;
      }
      if (dangling) watch(folder + name);  // its target may yet appear, as a folder
      if (extensions_ == nullptr || found.admits(name, *extensions_)) {
        listing.images.push_back(std::move(name));
      }
    }
    std::ranges::sort(listing.images);
    std::ranges::sort(listing.folders);
    return listing;
  }

  void add_class(const std::string& name, Progress& progress) {
    Tree tree;
    descend(name, tree, progress);
    for (const auto& [folder, images] : tree) add_images(folder + "/", images);
    found.rows.shrink();
  }

  void add_images(const std::string& folder, const std::vector<std::string>& images) {
    for (const std::string& image : images) found.add(folder, image);
  }

  ScanPart found;
  std::string stamps;
  std::chrono::nanoseconds unsettled_for{0};

 private:
  /// Images by folder. A map, because torchvision sorts a class's folders by their whole paths.
  using Tree = std::map<std::string, std::vector<std::string>>;

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the folders, which the limit on paths bounds
  void descend(const std::string& folder, Tree& tree, Progress& progress) {
    const std::string prefix = folder + "/";
    ancestors_.push_back(fs::canonical(root_ + folder));
    Listing listing = list(prefix, &progress);
    tree[folder] = std::move(listing.images);
    for (const std::string& child : listing.folders) descend(prefix + child, tree, progress);
    ancestors_.pop_back();
  }

  bool is_loop(const fs::path& link) const {
    const fs::path target = fs::canonical(link);
    return std::ranges::any_of(ancestors_,
                               [&](const fs::path& on) { return encloses(target, on); });
  }

  void watch(const std::string& path) {
    const Stamp stamp(root_ + path);
    put_text(stamps, path);
    put_number(stamps, stamp.value);
    unsettled_for = std::max(unsettled_for, stamp.unsettled_for);
  }

  std::string root_;
  std::vector<fs::path> ancestors_;  // the real paths of the folders that led here
  const Extensions* extensions_;
};

struct WalkedFolder {
  Index index;
  std::size_t images;
  std::chrono::nanoseconds unsettled_for;
};

WalkedFolder walk_folder(const std::string& root, const fs::path& real_root,
                         const Extensions& extensions) {
  const FolderWalk fresh(root, real_root, &extensions);
  FolderWalk top = fresh;
  FolderWalk::Listing listing;
  Progress first("listing the folder", 1);
  first.run(1, [&](std::size_t) { listing = top.list("", &first); });

  std::vector parts(listing.folders.size(), fresh);
  Progress progress(text("listing ", parts.size(), " class folders"), parts.size());
  progress.run(parts.size(), [&](std::size_t i) {
    parts[i].add_class(listing.folders[i], progress);
    progress.advance(1);
  });

  top.add_images("", listing.images);
  std::vector<ScanPart> found;
  for (FolderWalk& part : parts) {
    top.stamps += part.stamps;
    top.unsettled_for = std::max(top.unsettled_for, part.unsettled_for);
    found.push_back(std::move(part.found));
  }
  ScanSections joined =
      join_scan_parts(root, std::move(top.found), std::move(listing.folders), std::move(found));
  joined.sections[0] = std::move(top.stamps);
  return {Index(std::move(joined.sections)), joined.images, top.unsettled_for};
}

WalkedFolder walk_files(const std::string& root, const fs::path& real_root) {
  const FolderWalk fresh(root, real_root, nullptr);
  FolderWalk top = fresh;
  FolderWalk::Listing listing;
  Progress progress("listing " + root, 1);
  progress.run(1, [&](std::size_t) { listing = top.list("", &progress); });
  std::vector parts(listing.folders.size(), fresh);
  progress.run(parts.size(),
               [&](std::size_t i) { parts[i].add_class(listing.folders[i], progress); });

  std::vector<std::string> files = std::move(listing.images);
  for (const FolderWalk& part : parts) {
    Rows rows;
    rows.add_part(part.found.rows.ends, part.found.rows.bytes);
    for (std::size_t i = 0; i < rows.size(); ++i) files.emplace_back(rows[i].bytes);
    top.stamps += part.stamps;
    top.unsettled_for = std::max(top.unsettled_for, part.unsettled_for);
  }
  std::ranges::sort(files);
  top.add_images("", files);
  std::vector<std::string> sections{std::move(top.stamps), ""};
  put_number(sections[1], top.found.digest.value());
  sections.push_back(std::move(top.found.rows.ends));
  sections.push_back(std::move(top.found.rows.bytes));
  return {Index(std::move(sections)), files.size(), top.unsettled_for};
}

using Walk = std::function<WalkedFolder(const std::string& root, const fs::path& real_root)>;

BuiltIndex index_folder(const Walk& walk, const std::string& root, const fs::path& real_root) {
  for (bool again = false;; again = true) {
    const WalkedFolder walked = walk(root, real_root);
    if (walked.images < kImagesWorthCaching) return {walked.index, false};
    // A folder that changed in the clock tick in which it was listed could change again and keep
    // its stamp. So list it once more after a wait, and do not cache it if it is still changing.
    const bool settled = walked.unsettled_for.count() == 0;
    if (settled || again) return {walked.index, settled};
    std::this_thread::sleep_for(walked.unsettled_for);
  }
}

bool folders_are_unchanged(const std::string& root, const Index& index) {
  for (IndexCursor stamps(index[0]); stamps.more();) {
    const Stamp now(std::string(root).append(stamps.text()));
    if (now.value != stamps.number()) return false;
  }
  return true;
}

bool may_cache_folder(const fs::path& real_root) {
  // A mounted object store makes its folders' times up, so they prove nothing.
  constexpr long kFuse = 0x65735546;
  struct statfs system {};
  if (statfs(real_root.c_str(), &system) != 0 || system.f_type == kFuse) return false;
  std::error_code unknown;
  return !encloses(real_root, fs::weakly_canonical(fs::absolute(cache_folder(), unknown), unknown));
}

FolderScan scan_by(const Walk& walk, const std::string& kind, const std::string& root) {
  try {
    const fs::path real_root = fs::canonical(root);
    if (!may_cache_folder(real_root)) return FolderScan(walk(root, real_root).index);
    return FolderScan(cached_index(
        kind + real_root.string(),
        [&](const Index& index) { return folders_are_unchanged(root, index); },
        [&] { return index_folder(walk, root, real_root); }));
  } catch (const fs::filesystem_error& error) {
    const std::string folder = error.path1().empty() ? root : error.path1().string();
    throw SourceError(text("cannot read the folder ", folder, ": ", error.code().message()));
  }
}

}  // namespace

FolderScan::FolderScan(Index sections) : index(std::move(sections)) {
  IndexCursor summary(index[1]);
  digest = summary.number();
  while (summary.more()) classes.emplace_back(summary.text());
  const std::size_t parts = std::max<std::size_t>(classes.size(), 1);
  for (std::size_t part = 0; part < parts; ++part) {
    paths.add_part(index[2 + 2 * part], index[3 + 2 * part]);
  }
  if (index.size() == 2 + 2 * parts) return;
  LeftOut others;
  for (IndexCursor counts(index[2 + 2 * parts]); counts.more();) {
    const std::string extension(counts.text());
    others[extension] = counts.number();
  }
  left_out = describe_left_out(others);
}

FolderScan scan_folder(const std::string& root, const Extensions& extensions) {
  const auto walk = [&](const std::string& given, const fs::path& real_root) {
    return walk_folder(given, real_root, extensions);
  };
  return scan_by(walk, "folder " + extensions.cache_key(), root);
}

FolderScan scan_files(const std::string& root) { return scan_by(walk_files, "files ", root); }

}  // namespace pinfeed::detail
