// The formats that are built in, other than JPEG.
#pragma once

#include <array>

#include "pinfeed/decoder.h"

namespace pinfeed::detail {

const Decoder& png_decoder();
const Decoder& webp_decoder();

inline constexpr std::array kCodecs{&png_decoder, &webp_decoder};

}  // namespace pinfeed::detail
