#pragma once

#include <optional>
#include <vector>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

/// One value for all channels or one for each, on the 0-1 scale.
struct Normalization {
  std::vector<double> mean;
  std::vector<double> std;
};

/// How a batch operator turns labels into rows of class weights.
struct Mixing {
  std::optional<int> num_classes;
  double label_smoothing = 0;
  /// Whether pixels are averaged, which needs a float dtype.
  bool blends = false;
};

/// Every Outline is one of these. The rest of it is for built-in operators.
struct FullOutline final : Outline {
  FullOutline() = default;  // an aggregate could not reach its base's constructor

  /// 1 or 3, if an operator has overruled the loader's `color`.
  std::optional<int> channels;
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
  /// What some operator needs of the loader.
  bool needs_boxes = false;
  bool needs_bucket = false;
  /// How many operators change the size in a pass of their own: pads, rotations that expand, and
  /// every resize but the first.
  int reshapes = 0;
  /// That of the last operator.
  Reach reach = Reach::output;
};

inline FullOutline& full(Outline& outline) { return static_cast<FullOutline&>(outline); }

}  // namespace pinfeed::detail
