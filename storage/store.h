#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pinfeed/sample.h"
#include "storage/remote/remotes.h"
#include "storage/url.h"

namespace pinfeed::detail {

/// One source's way to files, whether their paths are local or URLs. It must outlive the files that
/// it opens. Safe on any thread.
class Store {
 public:
  /// Throws std::invalid_argument for wrong settings.
  explicit Store(const Storage& storage = {}) : remotes_(storage) {}

  /// Opens them all at once. Throws SourceError for one that is not there, and calls it `what`.
  std::vector<std::shared_ptr<const StoredFile>> open(const std::vector<std::string>& paths,
                                                      const char* what) const;

  /// As Remote::list, for a URL.
  std::vector<ListedFile> list(const std::string& folder, Remote::Depth depth) const {
    return remotes_.of(folder).list(folder, depth);
  }

  /// Reads a whole file into sample.bytes. A file that is not there, or has over 1 GiB, is a
  /// SampleError. A lasting failure of the storage is a SourceError.
  void read_file(const std::string& path, Sample& sample) const;
  /// What fetches ahead of read_file.
  Request request(const std::string& path) const;

 private:
  Remotes remotes_;
};

}  // namespace pinfeed::detail
