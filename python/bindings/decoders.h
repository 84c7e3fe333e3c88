#pragma once

#include <memory>
#include <vector>

#include "pinfeed/image.h"

namespace pinfeed::python {

/// What Python adds to the built-in formats: Pillow. They take the GIL when they need it.
std::vector<std::shared_ptr<const Decoder>> python_decoders();

}  // namespace pinfeed::python
