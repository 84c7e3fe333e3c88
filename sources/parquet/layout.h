// Where a Parquet file's images lie. python/pinfeed/_sources/parquet/blocks.py writes both structs
// into the index, with the same fields in the same order.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "sources/index/encoding.h"
#include "sources/parquet/codecs.h"

namespace pinfeed::detail {

/// The index starts with a section for the whole dataset. Each file then has its summary, its
/// blocks and its other columns.
constexpr std::size_t kSectionsOfAParquetFile = 3;

struct ParquetFileSummary {
  std::uint64_t size;
  /// The footer is taken to include the file's last eight bytes.
  std::uint64_t footer_size;
  std::uint64_t footer_crc;
  std::uint64_t rows;
  /// The number of rows with a null image, as far as the footer's statistics tell.
  std::uint64_t null_images;
  /// The image column's maximum definition level, as in PageFormat.
  std::uint64_t full_level;
};

/// Neighbouring pages of images that can be decoded without any others: one page, or a dictionary
/// and the pages that use it, or all the pages of a small row group.
struct ParquetBlock {
  /// The number of the block's first row, counted from the start of the file.
  std::uint64_t first_row;
  std::uint64_t rows;
  std::uint64_t offset;
  std::uint64_t size;
  /// An estimate of the pages' size once they are decompressed.
  std::uint64_t unpacked_size;
  ParquetCodec codec;
  /// Where the row group's label column lies, and its CRC-32. The footer's checksum is not enough,
  /// because labels can change and leave the footer as it was.
  std::uint64_t labels_offset;
  std::uint64_t labels_size;
  std::uint64_t labels_crc;
};

/// Reads the struct at `place` in a section of the index that is an array of them.
template <class Record>
Record parquet_record(std::string_view section, std::size_t place) {
  require_in_index(place < section.size() / sizeof(Record));
  Record record{};
  std::memcpy(&record, section.data() + place * sizeof(Record), sizeof(Record));
  return record;
}

}  // namespace pinfeed::detail
