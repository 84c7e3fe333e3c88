// The two passes of a resize, in vector instructions chosen at run time. `table` and `taps` are as
// in Taps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pinfeed/image.h"

namespace pinfeed::detail {

/// Rows that filter_rows works on at once.
constexpr std::size_t kStripRows = 8;

/// The horizontal pass. `strip` has room for kStripRows * (in.size.width + out.size.width) pixels.
void filter_rows(ImageView in, const std::int32_t* table, int taps, ImageView out, Pixel* strip);
/// The vertical pass.
void filter_columns(ImageView in, const std::int32_t* table, int taps, ImageView out);

/// The instruction set that the passes use on this CPU.
const char* simd_target();

}  // namespace pinfeed::detail
