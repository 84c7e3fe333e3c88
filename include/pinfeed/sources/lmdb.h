#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pinfeed/source.h"

namespace pinfeed {

struct LmdbOptions {
  /// Class names by id. Labels that are text are looked up in them.
  std::vector<std::string> classes{};
};

/// A local LMDB database, as a folder or a file, in the order of its keys. Its values are image
/// files (unlabelled), Caffe's Datums, or "image-000000001" beside "label-000000001" (text).
/// Nothing is written or locked. A database that is damaged, holds pickles, or is written to while
/// it is open is a SourceError.
std::shared_ptr<Source> lmdb(const std::filesystem::path& path, const LmdbOptions& options = {});

}  // namespace pinfeed
