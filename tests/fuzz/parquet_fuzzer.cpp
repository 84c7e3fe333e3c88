// Reads libFuzzer's bytes as a footer, as an index of pages, and as pages with each codec.
//
// Links: sources/parquet/thrift.cpp sources/parquet/metadata.cpp sources/parquet/pages.cpp
// Links: sources/parquet/codecs.cpp -ldeflate -lsnappy -lzstd
#include <cstdlib>
#include <optional>

#include "sources/parquet/metadata.h"
#include "sources/parquet/pages.h"

namespace pinfeed::detail {
namespace {

std::optional<PageValues> checked_values(PageBytes& pages, const PageFormat& format) try {
  PageValues values = find_page_values(pages, format);
  const std::uint64_t size =
      format.codec == ParquetCodec::none ? pages.size() : values.unpacked_size;
  if (values.places.size() != format.rows) std::abort();
  for (const PageValues::Place place : values.places) {
    if (std::uint64_t{place.offset} + place.size > size) std::abort();
  }
  return values;
} catch (const ParquetDamage&) {  // the right answer to most inputs
  return std::nullopt;
}

/// The first byte chooses the codec and the levels, and the second is the number of rows.
void read_as_pages(std::string_view bytes) {
  using enum ParquetCodec;
  constexpr ParquetCodec kCodecs[] = {none, snappy, gzip, zstd};
  const auto choice = static_cast<std::uint8_t>(bytes[0]);
  const PageFormat format{kCodecs[choice % 4], choice / 4U % 4, static_cast<std::uint8_t>(bytes[1]),
                          /*most_bytes=*/1 << 20};
  bytes.remove_prefix(2);

  PageBytes in_memory(bytes);
  PageBytes in_a_file(bytes.size(), [&](std::uint64_t offset, std::span<char> into) {
    if (bytes.copy(into.data(), into.size(), offset) != into.size()) std::abort();
  });
  const auto expected = checked_values(in_memory, format);
  const auto found = checked_values(in_a_file, format);
  // Only pages in memory have their checksums verified, so those may fail alone.
  if (expected && (!found || found->places != expected->places)) std::abort();
}

void read_as_metadata(std::string_view bytes) {
  try {
    page_index_ranges(bytes, 0);
  } catch (const ParquetDamage&) {
  }
  try {
    listed_pages(bytes);
  } catch (const ParquetDamage&) {
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  pinfeed::detail::read_as_metadata(bytes);
  if (size >= 2) pinfeed::detail::read_as_pages(bytes);
  return 0;
}
