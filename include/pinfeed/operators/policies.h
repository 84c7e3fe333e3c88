// Operators that draw from a fixed set of warps and colour changes.
#pragma once

#include <string>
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

/// timm's RandAugment, for one of its "rand-…" strings.
class TimmAugment {
 public:
  static constexpr std::string_view name = "TimmAugment";

  /// Throws std::invalid_argument for any other string.
  explicit TimmAugment(std::string_view config = "rand-m9-mstd0.5-inc1",
                       Interpolation interpolation = Interpolation::bicubic, Fill fill = 128);

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;

 private:
  void read_section(std::string_view section);

  Interpolation interpolation_;
  Fill fill_;
  double magnitude_ = 10;
  double deviation_ = 0;
  double most_magnitude_ = 10;
  double probability_ = 0.5;
  int layers_ = 2;
  bool increasing_ = false;
  std::string set_;
};

}  // namespace pinfeed
