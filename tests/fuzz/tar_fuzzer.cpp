// Indexes libFuzzer's bytes as a tar shard.
//
// Links: sources/shards/tar/tar.cpp sources/shards/tar/tar_samples.cpp sources/shards/table.cpp
// Links: core/hashing/crc32c.cpp -lisal
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "sources/shards/tar/tar.h"
#include "sources/shards/tar/tar_samples.h"

namespace pinfeed::detail {
namespace {

/// No mutation would get past a checksum, so a block gets the right one if its field starts with 0.
void mend_tar_checksums(std::string& shard) {
  for (std::size_t at = 0; at + kTarBlock <= shard.size(); at += kTarBlock) {
    if (shard[at + 148] != '0') continue;
    shard.replace(at + 148, 8, 8, ' ');
    const auto* block = reinterpret_cast<const std::uint8_t*>(&shard[at]);
    std::snprintf(&shard[at + 148], 8, "%06o", std::accumulate(block, block + kTarBlock, 0U));
  }
}

void index_as_tar(std::string_view shard) {
  // A window that refills shows any view that is used after the next one.
  ShardWindow window(shard.size(), [&](std::uint64_t offset, std::span<std::uint8_t> into) {
    return shard.copy(reinterpret_cast<char*>(into.data()), into.size(), offset);
  });
  std::vector<ShardTable> tables(1);
  scan_tar_samples(window, {{}, "cls", "seg.png", true}, tables[0]);
  ShardSummary(ShardSummary(tables, "cls").encode());  // NOLINT(bugprone-unused-raii)
  Rows rows;
  rows.add_part(tables[0].rows.ends, tables[0].rows.bytes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const TarSample::Member& member : TarSample(rows[i].bytes).members) {
      if (member.offset + member.size > shard.size()) std::abort();
      if (!is_tar_header(shard.substr(member.offset - kTarBlock))) std::abort();
    }
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string shard(data, data + size);
  pinfeed::detail::mend_tar_checksums(shard);
  try {
    pinfeed::detail::index_as_tar(shard);
  } catch (const pinfeed::detail::ShardDamage&) {  // the right answer to most inputs
  }
  return 0;
}
