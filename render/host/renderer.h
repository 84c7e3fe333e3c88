#pragma once

#include <array>
#include <span>

#include "core/high_water.h"
#include "decoders/encoded_image.h"
#include "plan/plan.h"
#include "render/host/resample.h"

namespace pinfeed::detail {

/// Carries out one sample's plans on the host. It holds one thread's working memory.
class Renderer {
 public:
  /// Decodes the smallest region that holds what every plan reads.
  void decode(const EncodedImage& image, std::span<const FullPlan> plans, bool gray);
  /// Decodes a region of the upright image. The result lasts until the next decode.
  ImageView decode(const EncodedImage& image, Rect region, bool gray);
  /// The decoders' working memory, for a caller that decodes `image` itself.
  DecodeBuffers& buffers_for(const EncodedImage& image);
  /// Runs `steps`, which are all or the start of one of the decoded sample's plans. It writes to
  /// `target` if that has data. The result lasts until the next call.
  ImageView render(std::span<const Step> steps, ImageView target = {});

  /// Call it when a sample is done with. It frees the memory that an unusually large one took.
  void end_sample();

 private:
  DecodeBuffers decode_buffers_;
  ImageView decoded_;
  Rect region_;  // where decoded_ lies in the upright image
  Resampler resampler_;
  std::array<ImageBuffer, 2> step_buffers_;  // steps write to these in turn
  std::size_t most_pixels_ = 0;  // the most that this sample's image has had, at any step
  HighWater high_water_;
};

}  // namespace pinfeed::detail
