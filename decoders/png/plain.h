#pragma once

#include <optional>
#include <vector>

#include "decoders/png/chunks.h"

namespace pinfeed::detail {

/// Decodes a region of a PNG with 8-bit samples and no interlacing. It inflates and checks the
/// whole stream, so no crop hides damage, and unfilters only what the region depends on. Nothing
/// for any other kind or any fault, both of which are libpng's.
std::optional<ImageView> decode_plain_png(const PngChunks& png, Rect region, ImageBuffer& buffer,
                                          std::vector<std::uint8_t>& scratch);

}  // namespace pinfeed::detail
