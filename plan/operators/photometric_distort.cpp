#include <array>
#include <utility>

#include "pinfeed/operators/color.h"
#include "plan/operators/arguments.h"

namespace pinfeed {

void RandomPhotometricDistort::outline(Outline& outline) const {
  ColorJitter{brightness, contrast, saturation, hue}.outline(outline);
  detail::require_probability(p);
}

void RandomPhotometricDistort::plan(Plan& plan, Random& random) const {
  const auto perhaps = [&](void (Plan::*adjust)(double), Range range) {
    if (random.chance(p)) (plan.*adjust)(detail::draw(range, random));
  };
  const bool is_contrast_early = random.chance(0.5);
  perhaps(&Plan::adjust_brightness, brightness);
  if (is_contrast_early) perhaps(&Plan::adjust_contrast, contrast);
  perhaps(&Plan::adjust_saturation, saturation);
  perhaps(&Plan::adjust_hue, hue);
  if (!is_contrast_early) perhaps(&Plan::adjust_contrast, contrast);
  if (!random.chance(p)) return;
  std::array order{0, 1, 2};
  for (std::size_t i = 2; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
  plan.permute_channels(order);
}

}  // namespace pinfeed
