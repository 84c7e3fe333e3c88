#pragma once

#include "decoders/values/grid.h"

namespace pinfeed::detail {

enum class TiffPredictor {
  none = 1,
  left = 2,    ///< each value is a difference from the one to its left
  floats = 3,  ///< a row holds all high bytes first, and so on, and each byte is a difference
};

/// Gives a row's first `count` values in the machine's byte order, for a predictor other than
/// `none`. `bands` values make a pixel. It overwrites `row`.
void undo_tiff_predictor(TiffPredictor predictor, std::span<std::uint8_t> row, NumberType type,
                         std::size_t bands, std::size_t count, std::uint8_t* out);

}  // namespace pinfeed::detail
