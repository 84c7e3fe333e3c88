// Batch operators. They come last, and mix each sample with the one before it in the batch. The
// label becomes float32 [batch, classes]; `num_classes` is by default the source's.
#pragma once

#include <optional>
#include <string_view>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// Averages the two, with a weight drawn from Beta(alpha, alpha).
struct MixUp {
  static constexpr std::string_view name = "MixUp";
  double alpha = 1.0;
  std::optional<int> num_classes{};
  double label_smoothing = 0;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Pastes a rectangle of the other, whose share of the area is drawn from Beta(alpha, alpha).
struct CutMix {
  static constexpr std::string_view name = "CutMix";
  double alpha = 1.0;
  std::optional<int> num_classes{};
  double label_smoothing = 0;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
