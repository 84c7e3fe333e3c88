#pragma once

#include "plan/steps.h"

namespace pinfeed::detail {

/// A part of an effect's input that holds every pixel that it reads to make the part `made` of its
/// result. It is never empty.
Rect footprint(const Effect& effect, Size input, Rect made);

}  // namespace pinfeed::detail
