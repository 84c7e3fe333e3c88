// The labels of MixUp and CutMix.
#pragma once

#include <span>

#include "pinfeed/source.h"
#include "plan/outline.h"

namespace pinfeed::detail {

/// Fills in `num_classes` from the source. Throws std::invalid_argument if its labels cannot mix.
Mixing label_mixing_for(Mixing mixing, const Source& source);

/// How many weights a label makes. Throws SampleError if it cannot mix.
std::size_t mixed_width(const Mixing& mixing, const Value& label);

/// Both labels have the row's width.
void mix_labels(const Mixing& mixing, const Value& own, const Value& other, double own_share,
                std::span<float> row);

}  // namespace pinfeed::detail
