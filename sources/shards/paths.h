#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/store.h"

namespace pinfeed::detail {

/// The files that `patterns` name, in their order. Each is a file, a folder, or a pattern with
/// braces and wildcards. From a folder it takes the files whose lower-case names are `is_shard`.
/// Any may be a URL. Throws SourceError for a pattern that names nothing.
std::vector<std::string> expand_shards(const Store& store, const std::vector<std::string>& patterns,
                                       bool (*is_shard)(std::string_view name));

}  // namespace pinfeed::detail
