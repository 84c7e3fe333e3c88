// Finds the values in the pages of a Parquet column of bytes that has one value, or null, a row.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sources/parquet/codecs.h"
#include "sources/parquet/page_bytes.h"

namespace pinfeed::detail {

struct PageFormat {
  ParquetCodec codec = ParquetCodec::none;
  /// The definition level of a row that is not null. With 0 the pages have no levels.
  std::uint64_t full_level = 0;
  std::uint64_t rows = 0;
  /// The most that the pages may take, stored or unpacked. It is under 4 GiB.
  std::uint64_t most_bytes = std::uint64_t{1} << 30;
};

struct PageValues {
  struct Place {
    /// A value follows its length, so only a null has the offset 0.
    std::uint32_t offset = 0;
    std::uint32_t size = 0;

    bool operator==(const Place&) const = default;
  };

  /// For each row. They are places in `unpacked`, or without a codec in the pages as they are.
  std::vector<Place> places;
  std::unique_ptr<char[]> unpacked;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it
  std::size_t unpacked_size = 0;
};

/// `pages` are whole, and start with their dictionary if they have one. Without a codec it looks at
/// no value's own bytes, unless they are in memory and have a checksum. Throws ParquetDamage.
PageValues find_page_values(PageBytes& pages, const PageFormat& format);

}  // namespace pinfeed::detail
