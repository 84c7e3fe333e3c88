#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

/// One value for all channels or one for each, on the 0-1 scale.
struct Normalization {
  std::vector<double> mean;
  std::vector<double> std;
};

using Mixing = Outline::Mixing;

/// Every Outline is one of these. The rest of it is what the operators have declared.
struct FullOutline final : Outline {
  FullOutline() = default;  // an aggregate could not reach its base's constructor

  /// 1 or 3, if an operator has overruled the loader's `color`.
  std::optional<int> channel_count;
  std::optional<Normalization> normalization;
  /// Unless it is empty, what each level of each channel becomes, whatever the dtype's usual scale.
  std::vector<float> values;
  std::optional<Mixing> mixing;
  /// The most rectangles that are erased after Normalize.
  int patches = 0;
  /// The user's kernels, which the device compiles when the loader is made.
  std::vector<const PixelKernel*> kernels;
  /// No sample has a shorter side than this, even if `size` is unknown.
  int least_side = 0;
  bool resized = false;
  /// Whether some operator does more than move pixels about and normalise them.
  bool changes_colors = false;
  /// The name of an operator that needs boxes, and of one that needs a bucket.
  std::optional<std::string> boxes_needed_by;
  std::optional<std::string> bucket_needed_by;
  /// How many operators change the size in a pass of their own: pads, rotations that expand, and
  /// every resize but the first.
  int reshapes = 0;
  /// The reach of the last operator.
  Reach reach = Reach::output;
};

inline FullOutline& full(Outline& outline) { return static_cast<FullOutline&>(outline); }
inline const FullOutline& full(const Outline& outline) {
  return static_cast<const FullOutline&>(outline);
}

}  // namespace pinfeed::detail
