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
  /// As far as the footer tells.
  std::uint64_t null_images;
  /// As in PageFormat.
  std::uint64_t full_level;
};

/// Neighbouring pages of images that can be decoded without any others: one page, or a dictionary
/// and the pages that use it, or all the pages of a small row group.
struct ParquetBlock {
  /// Within the file.
  std::uint64_t first_row;
  std::uint64_t rows;
  std::uint64_t offset;
  std::uint64_t size;
  /// An estimate.
  std::uint64_t unpacked_size;
  ParquetCodec codec;
  /// Of its row group's label column. Labels can change and leave the footer as it was.
  std::uint64_t labels_offset;
  std::uint64_t labels_size;
  std::uint64_t labels_crc;
};

/// One of the structs that fill a section of the index.
template <class Record>
Record parquet_record(std::string_view section, std::size_t place) {
  require_in_index(place < section.size() / sizeof(Record));
  Record record{};
  std::memcpy(&record, section.data() + place * sizeof(Record), sizeof(Record));
  return record;
}

}  // namespace pinfeed::detail
