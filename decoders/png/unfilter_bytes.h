#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "decoders/png/unfilter.h"

namespace pinfeed::detail {

/// Undoes the filter in place, for the start of a row whose pixels are `step` bytes apart. With a
/// step of 1 it is fastest on flat areas, as masks have.
void unfilter_bytes(PngFilter filter, std::span<std::uint8_t> row, const std::uint8_t* above,
                    std::size_t step);

}  // namespace pinfeed::detail
