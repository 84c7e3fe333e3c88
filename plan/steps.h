// The primitive steps that a Plan is made of.
#pragma once

#include <variant>

#include "core/host_prelude.h"
#include "pinfeed/plan.h"

namespace pinfeed::detail {

namespace kernel {
#include "plan/effect_kinds.h"
}

/// A filter's weights are fixed-point with this many fraction bits, as in Pillow.
constexpr int kWeightBits = 22;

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
  /// Keeps `length` of its outputs, from number `from` on.
  void crop(int from, int length) {
    first += flip ? count - from - length : from;
    count = length;
  }
};

struct Resample {
  Axis x;
  Axis y;

  Size size() const { return {y.count, x.count}; }
  bool resizes() const { return x.resizes() || y.resizes(); }
  bool keeps_pixels() const { return x.keeps_pixels() && y.keeps_pixels(); }
  void crop(Rect rect) {
    x.crop(rect.x, rect.width);
    y.crop(rect.y, rect.height);
  }
  /// Pixels are rounded between the passes, so their order shows. This is Pillow 13's rule.
  bool vertical_first() const {
    const int rows_lost = y.extent - y.scaled;
    return rows_lost > 0 && rows_lost > 2 * (x.extent - x.scaled);
  }
};

struct PadStep {
  Padding padding;
  PaddingMode mode;
  Pixel fill;
};

/// As Plan::warp takes it.
using Matrix = std::array<double, 6>;

struct WarpStep {
  Matrix matrix;
  Size result;
  Interpolation interpolation;
  Pixel fill;
  bool is_perspective = false;
  std::array<double, 2> tilt{};  ///< the last two numbers of Plan::perspective
};

/// A change of levels, which keeps the image's size. See effect_kinds.h.
struct Effect {
  int kind;
  std::vector<int> arguments{};
  const PixelKernel* user = nullptr;  ///< for EFFECT_USER
};

struct CallStep {
  const HostFunction* function;
  Random random;
  int channels;
};

inline Size padded(Size size, Padding padding) {
  return {size.height + padding.top + padding.bottom, size.width + padding.left + padding.right};
}

/// A plan's first step is always a Resample.
struct Step {
  std::variant<Resample, PadStep, WarpStep, Effect, CallStep> action;
  Size input;

  Size output() const {
    if (const auto* resample = std::get_if<Resample>(&action)) return resample->size();
    if (const auto* pad = std::get_if<PadStep>(&action)) return padded(input, pad->padding);
    if (const auto* warp = std::get_if<WarpStep>(&action)) return warp->result;
    return input;
  }
  bool is_pointwise() const {
    const auto* effect = std::get_if<Effect>(&action);
    return effect != nullptr && kernel::is_pointwise(effect->kind);
  }
};

/// What a plan does after Normalize. See render/effects/compose.h.
struct Finish {
  bool normalized = false;
  std::vector<kernel::Patch> patches;
  kernel::Mix mix{};
  /// The weight of the sample's own label.
  double own_share = 1;

  bool mixes() const { return mix.other != 0 || (mix.box.width != 0 && mix.box.height != 0); }
};

inline kernel::Mix weights_for(double own_share) {
  return {{}, static_cast<float>(own_share), static_cast<float>(1 - own_share)};
}

/// The largest coordinate that any corner of a warp's result shows; NaN counts as too large.
double farthest(const Matrix& m, Size result);

/// Past this the image is a speck in a warp's result, and fixed point would overflow.
constexpr double kFarthestShown = 0x1p29;
constexpr Matrix kOnlyFill{0, 0, -1, 0, 0, -1};

constexpr int kMaxSide = Plan::max_side;
constexpr std::size_t kMaxViewPixels = std::size_t{1} << 28;

/// Throws SampleError for a side that is not from 1 to kMaxSide.
void check_size(Size size);
/// Throws SampleError if an image of this size would have more than kMaxViewPixels.
void check_area(Size size);

}  // namespace pinfeed::detail
