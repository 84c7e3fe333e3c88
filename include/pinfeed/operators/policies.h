// Operators that draw from a fixed set of warps and colour changes.
#pragma once

#include <string_view>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

enum class AutoAugmentPolicy { imagenet, cifar10, svhn };

/// One of the 25 pairs of changes that were learned on a dataset (Cubuk et al., arXiv 1805.09501).
struct AutoAugment {
  static constexpr std::string_view name = "AutoAugment";
  AutoAugmentPolicy policy = AutoAugmentPolicy::imagenet;
  Interpolation interpolation = Interpolation::nearest;
  Fill fill{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// `num_ops` changes, all of one magnitude (Cubuk et al., arXiv 1909.13719).
struct RandAugment {
  static constexpr std::string_view name = "RandAugment";
  int num_ops = 2;
  int magnitude = 9;
  int num_magnitude_bins = 31;
  Interpolation interpolation = Interpolation::nearest;
  Fill fill{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// One change, of a random magnitude (Müller and Hutter, arXiv 2103.10158).
struct TrivialAugmentWide {
  static constexpr std::string_view name = "TrivialAugmentWide";
  int num_magnitude_bins = 31;
  Interpolation interpolation = Interpolation::nearest;
  Fill fill{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
