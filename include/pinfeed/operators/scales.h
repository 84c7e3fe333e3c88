// Operators that choose how large the picture is, and keep its shape. But for LetterBox and
// FitBucket, arguments, defaults, distributions and pixels are those of torchvision.transforms.v2
// on PIL images.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// Scales the shorter side to a length from `min_size` up to, but never, `max_size`.
struct RandomResize {
  static constexpr std::string_view name = "RandomResize";
  int min_size;
  int max_size;
  Interpolation interpolation = Interpolation::bilinear;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Scales the shorter side to one of `min_size`, or less if the longer would pass `max_size`. Both
/// sides are truncated, so either can end one short.
struct RandomShortestSize {
  static constexpr std::string_view name = "RandomShortestSize";
  std::vector<int> min_size;
  std::optional<int> max_size{};
  Interpolation interpolation = Interpolation::bilinear;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Scales by the factor at which the image would just fit `target_size`, times a drawn one.
struct ScaleJitter {
  static constexpr std::string_view name = "ScaleJitter";
  Size target_size;
  Range scale_range{0.1, 2.0};
  Interpolation interpolation = Interpolation::bilinear;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Puts the image at a random place on a canvas whose sides are a drawn multiple of its own.
struct RandomZoomOut {
  static constexpr std::string_view name = "RandomZoomOut";
  Fill fill{};
  Range side_range{1.0, 4.0};
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// The largest bilinear resize that fits `size`, centred as CenterCrop pads.
struct LetterBox {
  static constexpr std::string_view name = "LetterBox";
  Size size;
  Fill fill{114};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// The smallest resize that covers the batch's bucket, and then a random or centred crop to it. It
/// needs the sampler AspectBuckets.
struct FitBucket {
  static constexpr std::string_view name = "FitBucket";
  Interpolation interpolation = Interpolation::bilinear;
  bool random = true;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& draws) const;
};

}  // namespace pinfeed
