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
  // The numbers of both are the format's.
  enum class Kind : std::int64_t { data = 0, dictionary = 2, data_v2 = 3 };
  enum class Encoding : std::int64_t { plain = 0, old_dictionary = 2, runs = 3, dictionary = 8 };

  /// Reads the one at the front of `bytes`.
  explicit PageHeader(std::string_view bytes);

  bool has_rows() const { return kind == Kind::data || kind == Kind::data_v2; }
  /// Whether its values are places in the dictionary page before it.
  bool needs_dictionary() const {
    return has_rows() && (encoding == Encoding::old_dictionary || encoding == Encoding::dictionary);
  }

  Kind kind{-1};
  std::uint64_t header_bytes = 0;
  /// These two are of the body, which follows the header.
  std::uint64_t stored_bytes = 0;
  std::uint64_t unpacked_bytes = 0;
  std::optional<std::uint32_t> crc;
  /// With nulls.
  std::uint64_t values = 0;
  Encoding encoding = Encoding::plain;
  Encoding level_encoding = Encoding::runs;
  /// A version 2 body starts with these two kinds of level, which are never compressed.
  std::uint64_t repetition_bytes = 0;
  std::uint64_t definition_bytes = 0;
  bool is_compressed = true;
};

/// For each row group, the offset and size of the index of that column's pages. Zeros for none.
std::vector<std::pair<std::uint64_t, std::uint64_t>> page_index_ranges(std::string_view footer,
                                                                       std::size_t column);

struct ListedPage {
  std::uint64_t offset = 0;
  /// With its header.
  std::uint64_t size = 0;
  /// Within the row group.
  std::uint64_t first_row = 0;
};

/// The data pages in such an index, which the format calls an offset index.
std::vector<ListedPage> listed_pages(std::string_view page_index);

}  // namespace pinfeed::detail
