// Crops, resizes and flips. Arguments, defaults, distributions and pixels are those of
// torchvision.transforms.v2 on PIL images.
#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// Resizes to a Size, or scales the shorter side to a number. `max_size` then bounds the longer
/// side; with no `size`, the longer side becomes `max_size`.
struct Resize {
  static constexpr std::string_view name = "Resize";
  std::variant<std::monostate, int, Size> size;
  Interpolation interpolation = Interpolation::bilinear;
  std::optional<int> max_size{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Takes the middle. A smaller image is padded with black.
struct CenterCrop {
  static constexpr std::string_view name = "CenterCrop";
  Size size;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Pads, then crops at a uniformly random place. An image that is still too small is a bad sample
/// unless `pad_if_needed` is set.
struct RandomCrop {
  static constexpr std::string_view name = "RandomCrop";
  Size size;
  Padding padding{};
  bool pad_if_needed = false;
  Fill fill{};
  PaddingMode padding_mode = PaddingMode::constant;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Crops a random share of the area (`scale`) with a random width over height (`ratio`), then
/// resizes. The filter sees nothing outside the crop.
struct RandomResizedCrop {
  static constexpr std::string_view name = "RandomResizedCrop";
  Size size;
  Range scale{0.08, 1.0};
  Range ratio{3.0 / 4.0, 4.0 / 3.0};
  Interpolation interpolation = Interpolation::bilinear;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Negative padding crops.
struct Pad {
  static constexpr std::string_view name = "Pad";
  Padding padding;
  Fill fill{};
  PaddingMode padding_mode = PaddingMode::constant;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

struct RandomHorizontalFlip {
  static constexpr std::string_view name = "RandomHorizontalFlip";
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

struct RandomVerticalFlip {
  static constexpr std::string_view name = "RandomVerticalFlip";
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// SSD's crop, which overlaps some box by at least one of `sampler_options`, where 1 means no crop.
/// It drops the boxes whose centres it leaves out. The source must have boxes.
struct RandomIoUCrop {
  static constexpr std::string_view name = "RandomIoUCrop";
  double min_scale = 0.3;
  double max_scale = 1.0;
  double min_aspect_ratio = 0.5;
  double max_aspect_ratio = 2.0;
  std::vector<double> sampler_options{0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0};
  int trials = 40;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
