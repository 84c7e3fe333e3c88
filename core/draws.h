// Further distributions, made from Random's uniform draws.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <span>

#include "pinfeed/random.h"

namespace pinfeed::detail {

/// A normal value of mean 0 and deviation 1 (Box and Muller). Its last bits depend on the C
/// library.
inline double draw_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// An index into `weights`, of which at least one is above 0.
inline std::size_t draw_by_weight(std::span<const double> weights, Random& random) {
  const double at = random.uniform(0, std::accumulate(weights.begin(), weights.end(), 0.0));
  std::size_t drawn = 0;
  for (double sum = weights[0]; sum <= at && drawn + 1 < weights.size();) sum += weights[++drawn];
  return drawn;
}

}  // namespace pinfeed::detail
