// Images that a source gives as pixels.
#pragma once

#include <span>

#include "pinfeed/image.h"
#include "pinfeed/sample.h"

namespace pinfeed::detail {

/// Throws SampleError unless `bytes` are such an image.
void check_raw(std::span<const std::uint8_t> bytes, RawImage raw);

ImageView unpack_raw(std::span<const std::uint8_t> bytes, RawImage raw, Rect region,
                     ImageBuffer& buffer);

}  // namespace pinfeed::detail
