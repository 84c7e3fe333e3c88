#pragma once

#include <span>
#include <vector>

#include "plan/steps.h"

namespace pinfeed::detail {

/// Carries out a plan's geometry on one band of floats, as Pillow does in mode F: sums are in
/// doubles, and nothing is clamped. Padding and a warp's borders are 0. It holds one thread's
/// working memory.
class PlaneRenderer {
 public:
  /// `band` is the dense part `region` of the image, and covers the footprint of the first step.
  /// The result is dense, and lasts until the next call.
  std::span<const float> render(std::span<const Step> steps, const float* band, Rect region);

 private:
  std::vector<float> made_;
  std::vector<float> next_;
  std::vector<float> between_;
};

}  // namespace pinfeed::detail
