#pragma once

#include <memory>
#include <vector>

#include "pinfeed/loader.h"

namespace pinfeed::detail {

/// Each sample's upright size, which is 0 by 0 if its header cannot be read.
using ImageSizes = std::vector<Size>;

/// Reads headers on several threads, and decodes nothing. A StoredSource's sizes are kept in the
/// cache folder. Any other source's are shared for as long as the result is held, and `source` must
/// live that long.
std::shared_ptr<const ImageSizes> image_sizes(const Source& source, DecodeOptions decoding,
                                              Color color);

}  // namespace pinfeed::detail
