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

  /// Where each row's value lies: in `unpacked`, or, if there is no codec, in the pages as stored.
  std::vector<Place> places;
  std::unique_ptr<char[]> unpacked;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it
  std::size_t unpacked_size = 0;
};

/// `pages` are whole pages, and start with their dictionary if they have one. Uncompressed values
/// are not read, except to verify the checksums of pages that are in memory. Throws ParquetDamage.
PageValues find_page_values(PageBytes& pages, const PageFormat& format);

}  // namespace pinfeed::detail
