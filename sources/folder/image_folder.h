#pragma once

#include "pinfeed/source.h"
#include "pinfeed/storage.h"

namespace pinfeed::detail {

struct FolderOptions {
  std::vector<std::string> classes{};
  /// Those of the files to take, in any case and with or without the dot. By default, the usual
  /// ones.
  std::vector<std::string> extensions{};
  Storage storage{};
};

/// `root` may be a URL that can be listed, or lead into a zip archive, as "data.zip/train" does.
std::shared_ptr<Source> open_image_folder(const std::filesystem::path& root,
                                          const FolderOptions& options);

}  // namespace pinfeed::detail
