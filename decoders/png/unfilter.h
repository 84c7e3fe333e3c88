#pragma once

#include <cstddef>
#include <cstdint>

#include "pinfeed/image.h"

namespace pinfeed::detail {

/// What a row's bytes are differences from.
enum class PngFilter : std::uint8_t { none, left, above, average, paeth };

/// Undoes the filter for the first `width` pixels of a row, of `channels` bytes each. It reads four
/// bytes for each pixel, so the bytes of a result past its channels mean nothing.
void unfilter_row(PngFilter filter, const std::uint8_t* row, std::size_t channels,
                  const Pixel* above, Pixel* out, std::size_t width);

}  // namespace pinfeed::detail
