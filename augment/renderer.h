#pragma once

#include <array>
#include <span>

#include "augment/plan.h"
#include "augment/resample.h"
#include "decoders/encoded_image.h"

namespace pinfeed::detail {

/// Carries out one sample's plans on the host. It holds one thread's working memory.
class Renderer {
 public:
  /// Decodes the smallest region that holds what every plan reads.
  void decode(const EncodedImage& image, std::span<const FullPlan> plans, bool gray);
  /// Runs the first steps of one of those plans, or all, into `target` if that has data. The result
  /// lasts until the next call.
  ImageView render(std::span<const Step> steps, ImageView target = {});

 private:
  DecodeBuffers decode_buffers_;
  ImageView decoded_;
  Rect region_;  // where decoded_ lies in the upright image
  Resampler resampler_;
  std::array<ImageBuffer, 2> turns_;  // steps write to these in turn
};

}  // namespace pinfeed::detail
