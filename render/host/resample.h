#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pinfeed/image.h"
#include "render/taps.h"

namespace pinfeed::detail {

/// The part of its input that a step reads.
Rect footprint(const Resample& step);

/// The part of the image that a plan's steps read.
inline Rect first_footprint(std::span<const Step> steps) {
  return footprint(std::get<Resample>(steps.front().action));
}

/// Runs Resample steps on the host, as Pillow would: one pass for each axis, clamped to 8 bits in
/// between. It holds one thread's working memory.
class Resampler {
 public:
  /// `in` holds the step's footprint, and `out` has its size.
  void run(const Resample& step, ImageView in, ImageView out);
  /// What blur_at gives, through the same vector code.
  void blur(std::span<const int> filter, bool along_x, ImageView in, ImageView out);

 private:
  void horizontal(const Taps& taps, ImageView in, ImageView out);
  void vertical(const Taps& taps, ImageView in, ImageView out);
  const std::int32_t* table_of(const Taps& taps);

  std::vector<std::int32_t> table_;
  ImageBuffer between_;
  ImageBuffer strip_;
};

}  // namespace pinfeed::detail
