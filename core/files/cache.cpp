// An entry is a line "pinfeed-cache VERSION KEY_BYTES CRC32_OF_VALUE", the whole key, and the
// value.
#include "core/files/cache.h"

#include <zlib.h>

#include <cstdlib>
#include <fstream>

#include "core/files/cache_entry.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;

unsigned long checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string first_line(std::string_view key, std::string_view value) {
  return text("pinfeed-cache ", kFormatVersion, " ", key.size(), " ", checksum(value));
}

/// Keys that share a name only push each other out.
fs::path entry_path(std::string_view shelf, std::string_view key) {
  return cache_folder() / shelf / text(std::hex, checksum(key), "-", key.size());
}

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

}  // namespace

fs::path cache_folder() {
  if (fs::path chosen = from_environment("PINFEED_CACHE"); !chosen.empty()) return chosen;
  if (const fs::path base = from_environment("XDG_CACHE_HOME"); base.is_absolute()) {
    return base / "pinfeed";
  }
  const fs::path home = from_environment("HOME");
  return home.empty() ? home : home / ".cache/pinfeed";
}

std::optional<std::string> cache_load(std::string_view shelf, std::string_view key) {
  if (cache_folder().empty()) return {};
  std::ifstream file(entry_path(shelf, key), std::ios::binary);
  std::string line;
  std::ostringstream rest;
  if (!std::getline(file, line) || !(rest << file.rdbuf()) || !rest.view().starts_with(key)) {
    return {};
  }
  const std::string_view value = rest.view().substr(key.size());
  if (line != first_line(key, value)) return {};
  return std::string(value);
}

void cache_store(std::string_view shelf, std::string_view key, std::string_view value) {
  if (cache_folder().empty()) return;
  try {
    EntryDraft draft(entry_path(shelf, key));
    draft.write(text(first_line(key, value), "\n", key, value));
    draft.commit([] { return false; });  // whatever is there was of no use to this process
  } catch (const std::system_error&) {   // the next process makes the value again
  }
}

}  // namespace pinfeed::detail
