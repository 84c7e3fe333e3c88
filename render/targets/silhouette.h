#pragma once

#include "pinfeed/targets.h"
#include "render/targets/packed_masks.h"

namespace pinfeed::detail {

/// Throws SampleError unless the silhouette can be drawn on an image of this size.
void check_silhouette(const Silhouette& silhouette, Size image);

/// Adds a layer with the part `region` of a checked silhouette. Its pixels are those that
/// pycocotools gives.
void add_silhouette(const Silhouette& silhouette, Size image, Rect region, PackedMasks& masks);

}  // namespace pinfeed::detail
