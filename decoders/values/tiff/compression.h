#pragma once

#include <string>

#include "decoders/inflater.h"

namespace pinfeed::detail {

/// The compressions that are built in. A file may name any other.
enum class TiffCompression {
  none = 1,
  lzw = 5,
  deflate = 8,
  pack_bits = 32773,
  old_deflate = 32946
};

/// The most times its own size that any data decompresses to, or 0 if the compression is not built
/// in.
std::size_t best_tiff_ratio(TiffCompression compression);
std::string describe(TiffCompression compression);

/// Decompresses a strip or a tile, and says how much it wrote: too little, if the data is damaged.
std::size_t decompress_tiff(TiffCompression compression, Bytes packed, std::span<std::uint8_t> out,
                            Inflater& inflater);

}  // namespace pinfeed::detail
