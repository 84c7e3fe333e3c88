// Operators on levels. One that needs only each pixel is fused with the change before it.
#pragma once

#include <optional>
#include <string_view>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// Draws a factor from each range that is given, and applies them in a random order. Factors of 1
/// and a hue of 0 change nothing; hue is in turns, from -0.5 to 0.5.
struct ColorJitter {
  static constexpr std::string_view name = "ColorJitter";
  std::optional<Range> brightness{};
  std::optional<Range> contrast{};
  std::optional<Range> saturation{};
  std::optional<Range> hue{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Makes each of ColorJitter's changes with probability `p`, and as often shuffles the channels.
/// The contrast changes either before the saturation or after the hue.
struct RandomPhotometricDistort {
  static constexpr std::string_view name = "RandomPhotometricDistort";
  Range brightness{0.875, 1.125};
  Range contrast{0.5, 1.5};
  Range saturation{0.5, 1.5};
  Range hue{-0.05, 0.05};
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

struct Grayscale {
  static constexpr std::string_view name = "Grayscale";
  int num_output_channels = 1;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Keeps the number of channels.
struct RandomGrayscale {
  static constexpr std::string_view name = "RandomGrayscale";
  double p = 0.1;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Inverts the levels from `threshold` up, which is on the 0-255 scale.
struct RandomSolarize {
  static constexpr std::string_view name = "RandomSolarize";
  double threshold;
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Keeps the highest `bits` of each level.
struct RandomPosterize {
  static constexpr std::string_view name = "RandomPosterize";
  int bits;
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Stretches each channel to span 0 to 255.
struct RandomAutocontrast {
  static constexpr std::string_view name = "RandomAutocontrast";
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Flattens each channel's histogram.
struct RandomEqualize {
  static constexpr std::string_view name = "RandomEqualize";
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

struct RandomInvert {
  static constexpr std::string_view name = "RandomInvert";
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
