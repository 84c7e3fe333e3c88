#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace pinfeed::detail {

/// The values are those of CompressionCodec in parquet.thrift.
enum class ParquetCodec : std::uint64_t { none = 0, snappy = 1, gzip = 2, zstd = 6 };

/// Throws ParquetDamage unless the unpacked bytes fill `into` exactly.
void unpack_page(ParquetCodec codec, std::string_view packed, std::span<char> into);

}  // namespace pinfeed::detail
