// Reads libFuzzer's bytes as an index file whose checksum holds and whose key is "key".
//
// Links: sources/index/index.cpp core/files/cache_entry.cpp core/hashing/crc32c.cpp
// Links: -lisal
// Links: sources/shards/table.cpp sources/shards/tar/tar.cpp sources/shards/tar/tar_samples.cpp
// Links: core/files/cache.cpp core/messages/progress.cpp -lz
#include "sources/index/index.h"
#include "sources/shards/tar/tar_samples.h"

namespace pinfeed::detail {
namespace {

template <class Read>
void read_or_refuse(const Read& read) {
  try {
    return static_cast<void>(read());
  } catch (const SourceError&) {  // the right answer to most inputs
  }
}

/// Every section is tried in every role.
void read_as_index(std::string_view bytes) {
  std::string file;
  Index(std::vector<std::string>{}).write("key", [&](std::string_view part) { file += part; });
  file.insert(file.size() - 8, bytes);
  const std::vector<char> exact(file.begin(), file.end());  // so that one byte too many shows
  const auto index = Index::parse({exact.data(), exact.size()}, "key", nullptr);
  if (!index) return;
  Rows rows;
  for (std::size_t i = 0; i < index->size(); ++i) {
    read_or_refuse([&] { return ShardSummary((*index)[i]); });
    read_or_refuse([&] { return TarSample((*index)[i]); });
    read_or_refuse([&] { rows.add_part((*index)[i], (*index)[i + 1]); });
  }
  for (std::size_t i = 0; i < std::min<std::size_t>(rows.size(), 16); ++i) {
    read_or_refuse([&] { return TarSample(rows[i].bytes); });
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pinfeed::detail::read_as_index({reinterpret_cast<const char*>(data), size});
  return 0;
}
