// Samples of at most 8 bits: unpacking them, and looking up what they stand for.
#pragma once

#include <array>

#include "decoders/values/grid.h"

namespace pinfeed::detail {

/// Gives a byte to each of `count` samples of a row, from number `first` on. `depth` is 1, 2 or 4,
/// and a byte's high bits come first.
void unpack_levels(const std::uint8_t* row, int depth, std::size_t first, std::size_t count,
                   std::uint8_t* out);

/// The three bands that a band of indices stands for.
ValueGrid look_up_palette(const ValueGrid& indices, const std::array<Pixel, 256>& palette,
                          ByteBuffer& buffer);

/// Gray levels as Pillow's arrays have them, where those of 2 and 4 bits reach up to 255. Depths
/// above 8 are left as they are.
ValueGrid levels_as_pillow(const ValueGrid& levels, int depth, bool inverted, ByteBuffer& buffer);

}  // namespace pinfeed::detail
