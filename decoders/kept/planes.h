// Images that are kept as pixels.
#pragma once

#include "decoders/kept/kept_image.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

/// Writes the planes of `image` to `body`, and returns their count: one if it is all gray.
unsigned split_into_planes(ImageView image, const KeptLayout& layout,
                           std::vector<std::uint8_t>& body);

ImageView join_planes(Bytes body, const KeptLayout& layout, Rect region, ImageBuffer& buffer);

}  // namespace pinfeed::detail
