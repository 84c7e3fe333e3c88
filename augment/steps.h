// The primitive steps that a Plan is made of.
#pragma once

#include <variant>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

/// What a run of crops, flips and one resize does along one axis, in the order of the fields.
struct Axis {
  int offset = 0;  // crop
  int extent = 0;
  bool mirror = false;  // flip
  int scaled = 0;       // resize
  Interpolation interpolation = Interpolation::nearest;
  int first = 0;  // crop
  int count = 0;
  bool flip = false;  // flip

  static Axis identity(int length) { return {.extent = length, .scaled = length, .count = length}; }
  bool resizes() const { return scaled != extent; }
  /// Whether it is a plain crop.
  bool keeps_pixels() const { return !resizes() && mirror == flip; }
};

struct Resample {
  Axis x;
  Axis y;

  Size size() const { return {y.count, x.count}; }
  /// Pixels are rounded between the passes, so their order shows. This is Pillow 13's rule.
  bool vertical_first() const {
    const int rows_lost = y.extent - y.scaled;
    return rows_lost > 0 && rows_lost > 2 * (x.extent - x.scaled);
  }
};

struct PadStep {
  Padding padding;
  PaddingMode mode;
  Fill fill;
};

/// A plan's first step is always a Resample.
struct Step {
  std::variant<Resample, PadStep> action;
};

/// No side of a view, at any step, may be longer.
constexpr int kMaxSide = 1 << 20;
constexpr std::size_t kMaxViewPixels = std::size_t{1} << 28;

}  // namespace pinfeed::detail
