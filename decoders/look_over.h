#pragma once

#include <optional>

#include "decoders/bytes.h"
#include "pinfeed/types.h"

namespace pinfeed::detail {

/// Checks, for far less than a decode costs, that a file is an ordinary JPEG, PNG or WebP with
/// nothing missing, and returns its stored size. A decoder will then hardly ever refuse the file.
/// Returns nothing for any other file, sound or not.
std::optional<Size> look_over(Bytes file);

}  // namespace pinfeed::detail
