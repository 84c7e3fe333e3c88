// Plans that were recorded from a user's Python, and not drawn from a graph.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

/// A recorded plan is a list of numbers: one of these and its arguments, then the next.
enum class RecordedStep {
  crop,    ///< x, y, width, height
  resize,  ///< width, height, Interpolation
  flip_horizontally,
  flip_vertically,
  pad,          ///< left, top, right, bottom, PaddingMode, and a fill of three levels
  affine,       ///< six numbers, width, height, Interpolation, a fill
  perspective,  ///< the same with eight numbers
  brightness,   ///< factor, as for the next three
  contrast,
  saturation,
  sharpness,
  hue,  ///< turns
  gray,
  autocontrast,
  equalize,
  permute,        ///< the channel that red, green and blue each take
  look_up,        ///< 256 pixels, as Plan::look_up takes them
  pillow_blur,    ///< the radius along x, and along y
  gaussian_blur,  ///< the kernel's width and height, and the deviation along x and along y
};

/// Appends the recorded steps to `plan`.
void play_back(std::span<const double> numbers, Plan& plan);

/// Stands in a graph for a view whose plans are recorded.
struct RecordedView {
  static constexpr std::string_view name = "RecordedView";
  /// The usual size of the view, by which memory is set aside.
  Size size;
  /// What each level of each channel becomes in the tensor: 256 values, or three times as many.
  std::vector<float> values;

  void outline(Outline& outline) const;
  static void plan(Plan& /*plan*/, Random& /*random*/) {}
};

}  // namespace pinfeed::detail
