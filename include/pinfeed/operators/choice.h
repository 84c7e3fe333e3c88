// Operators of operators. Around MixUp or CutMix they draw once for the batch.
#pragma once

#include <string_view>
#include <vector>

#include "pinfeed/graph.h"

namespace pinfeed {

/// Applies all of `transforms`, or none.
struct RandomApply {
  static constexpr std::string_view name = "RandomApply";
  std::vector<Operator> transforms;
  double p = 0.5;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

/// Applies one of `transforms`. `p` holds their weights; by default they are equal.
struct RandomChoice {
  static constexpr std::string_view name = "RandomChoice";
  std::vector<Operator> transforms;
  std::vector<double> p{};

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
