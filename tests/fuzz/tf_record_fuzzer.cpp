// Indexes libFuzzer's bytes as a TFRecord file, and as one record in a frame with good checksums.
//
// Links: sources/shards/tf_record/example.cpp sources/shards/tf_record/record_samples.cpp
// Links: sources/shards/table.cpp
// Links: core/hashing/crc32c.cpp -lisal
#include <bit>
#include <cstdlib>

#include "core/hashing/crc32c.h"
#include "sources/shards/tf_record/example.h"
#include "sources/shards/tf_record/record_samples.h"

namespace pinfeed::detail {
namespace {

std::string with_masked_crc(std::string_view bytes) {
  const std::uint32_t masked = std::rotr(crc32c(bytes), 15) + 0xa282ead8;
  return std::string(bytes).append(reinterpret_cast<const char*>(&masked), sizeof masked);
}

std::size_t count_records(std::string_view file) {
  ShardWindow window(file.size(), [&](std::uint64_t offset, std::span<std::uint8_t> into) {
    return file.copy(reinterpret_cast<char*>(into.data()), into.size(), offset);
  });
  std::vector<ShardTable> tables(1);
  scan_record_samples(window, {"image/encoded", "image/format", true}, tables[0]);
  ShardSummary(ShardSummary(tables, "image/format").encode());  // NOLINT(bugprone-unused-raii)
  return tables[0].rows.size();
}

void read_as_records(std::string_view bytes) {
  std::string length;
  put_word(length, bytes.size());
  if (count_records(with_masked_crc(length) + with_masked_crc(bytes)) != 1) std::abort();
  try {
    ShardWindow window(bytes);
    for (const ExampleFeature& feature : parse_example(window, {0, bytes.size()}, "")) {
      for (const ByteRange& range : feature.texts) {
        if (range.offset > bytes.size() || range.size > bytes.size() - range.offset) std::abort();
      }
    }
  } catch (const ShardDamage&) {  // the right answer to most inputs
  }
  try {
    count_records(bytes);
  } catch (const ShardDamage&) {
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pinfeed::detail::read_as_records({reinterpret_cast<const char*>(data), size});
  return 0;
}
