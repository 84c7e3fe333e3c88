// What a walk of a local folder shares with a scan of a listing, so that both give the same
// samples.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/hashing/digest.h"
#include "sources/index/rows.h"

namespace pinfeed::detail {

/// The extensions of the files that a folder's scan takes.
class Extensions {
 public:
  /// `given` may be in any case, with or without dots. If it is empty, the usual extensions are
  /// taken. Throws std::invalid_argument for one that no file's name can end in.
  explicit Extensions(const std::vector<std::string>& given = {});

  bool takes(std::string_view file_name) const;
  /// Tells the cached scans of one folder apart. Empty for the usual extensions.
  std::string cache_key() const;

 private:
  std::vector<std::string> endings_;  // sorted, in lower case, each with its dot
};

/// Whether a file or folder of this name is never part of a dataset.
bool is_hidden_name(std::string_view name);

/// The number of files that look like images and are not taken, by extension.
using LeftOut = std::map<std::string, std::size_t>;

std::string describe_left_out(const LeftOut& counts);

/// The images of one class folder, or of the root alone.
struct ScanPart {
  /// Whether the file is one to add. If it only looks like an image, it is counted.
  bool admits(std::string_view file_name, const Extensions& extensions);
  /// `folder` is empty or ends in a slash.
  void add(std::string_view folder, std::string_view image);

  RowWriter rows;
  Digest digest;
  LeftOut left_out;
};

struct ScanSections {
  /// The sections of FolderScan's index. The first, for the folders' stamps, is empty.
  std::vector<std::string> sections;
  std::size_t images = 0;
  bool is_flat = false;
};

/// Joins the scans of a root (`top`) and of its class folders (`parts`, one for each of the sorted
/// `classes`). The root's own images count only if the class folders have none. Throws SourceError,
/// which names `root`, if there is no image at all.
ScanSections join_scan_parts(const std::string& root, ScanPart top,
                             std::vector<std::string> classes, std::vector<ScanPart> parts);

}  // namespace pinfeed::detail
