// The parts of Parquet's metadata that pyarrow does not show. All of these throw ParquetDamage.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "sources/parquet/thrift.h"

namespace pinfeed::detail {

struct PageHeader {
  // The values are those of PageType and Encoding in parquet.thrift.
  enum class Kind : std::int64_t { data = 0, dictionary = 2, data_v2 = 3 };
  enum class Encoding : std::int64_t {
    plain = 0,
    plain_dictionary = 2,
    rle = 3,
    rle_dictionary = 8
  };

  /// Parses the header at the front of `bytes`.
  explicit PageHeader(std::string_view bytes);

  bool has_rows() const { return kind == Kind::data || kind == Kind::data_v2; }
  /// Whether the page's values are indices into the dictionary page before it.
  bool needs_dictionary() const {
    return has_rows() &&
           (encoding == Encoding::plain_dictionary || encoding == Encoding::rle_dictionary);
  }

  Kind kind{-1};
  std::uint64_t header_bytes = 0;
  /// The sizes of the page's body, which follows the header.
  std::uint64_t stored_bytes = 0;
  std::uint64_t unpacked_bytes = 0;
  std::optional<std::uint32_t> crc;
  /// The number of values, nulls included.
  std::uint64_t values = 0;
  Encoding encoding = Encoding::plain;
  Encoding level_encoding = Encoding::rle;
  /// A version 2 body starts with these two kinds of level, which are never compressed.
  std::uint64_t repetition_bytes = 0;
  std::uint64_t definition_bytes = 0;
  bool is_compressed = true;
};

/// For each row group, where the offset index of that column lies: its offset and size, or zeros.
std::vector<std::pair<std::uint64_t, std::uint64_t>> page_index_ranges(std::string_view footer,
                                                                       std::size_t column);

struct ListedPage {
  std::uint64_t offset = 0;
  /// The page's size, its header included.
  std::uint64_t size = 0;
  /// The number of the page's first row, counted from the start of the row group.
  std::uint64_t first_row = 0;
};

/// The data pages that an offset index lists.
std::vector<ListedPage> listed_pages(std::string_view page_index);

}  // namespace pinfeed::detail
