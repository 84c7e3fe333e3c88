#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pinfeed::detail {

/// $PINFEED_CACHE, else pinfeed/ in $XDG_CACHE_HOME or ~/.cache. Empty if there is no home.
std::filesystem::path cache_folder();

/// Small values that are costly to make, kept across processes in `shelf`, a subfolder. An entry
/// that is missing, damaged or from another format version reads as absent, and a write that fails
/// is dropped: the cache only ever costs time.
std::optional<std::string> cache_load(std::string_view shelf, std::string_view key);
void cache_store(std::string_view shelf, std::string_view key, std::string_view value);

}  // namespace pinfeed::detail
