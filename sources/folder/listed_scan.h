#pragma once

#include <string>
#include <vector>

#include "sources/folder/scan.h"
#include "storage/remote/remote.h"

namespace pinfeed::detail {

/// The scan of a folder that is known by a listing, as one in a bucket or in a zip archive is.
struct ListedScan {
  /// What the listing said of a sample's file.
  FileInfo info(std::size_t index) const;

  FolderScan scan;
  RowWriter infos{};  ///< a size and a version for each sample
};

/// Gives what scan_folder would for a local copy of `files`, which lie at any depth and in any
/// order. `root` is for messages.
ListedScan scan_listed(const std::string& root, const std::vector<ListedFile>& files,
                       const Extensions& extensions);

}  // namespace pinfeed::detail
