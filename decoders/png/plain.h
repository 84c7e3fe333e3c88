#pragma once

#include <optional>
#include <vector>

#include "decoders/inflater.h"
#include "decoders/png/chunks.h"

namespace pinfeed::detail {

/// Leaves the filtered rows of a PNG with no interlacing at the start of `scratch`, with a pixel's
/// worth of room after them. Returns the row from which to unfilter: the last one, down to `top`,
/// that does not depend on the row above it. Returns nothing if the data is damaged.
std::optional<int> inflate_png_rows(const PngChunks& png, int top, Inflater& inflater,
                                    std::vector<std::uint8_t>& scratch);

/// Decodes a region of a PNG with 8-bit samples and no interlacing. It inflates and checks the
/// whole stream, so no crop hides damage, and unfilters only what the region depends on. Returns
/// nothing for another kind of PNG or a damaged one, which the caller leaves to libpng.
std::optional<ImageView> decode_plain_png(const PngChunks& png, Rect region, ImageBuffer& buffer,
                                          std::vector<std::uint8_t>& scratch);

}  // namespace pinfeed::detail
