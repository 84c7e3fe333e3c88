#include "pinfeed/operators/policies.h"

#include <numbers>

#include "plan/operators/affine.h"
#include "plan/operators/arguments.h"
#include "plan/operators/learned_policies.h"

namespace pinfeed {
namespace detail {
namespace {

/// The largest magnitude of each kind of change.
struct Extremes {
  double shear, shift_x, shift_y, degrees, factor;
  int bits_lost;
};

Extremes usual_extremes(Size size) {
  constexpr double kShift = 150.0 / 331.0;
  return {0.3, kShift * size.width, kShift * size.height, 30, 0.9, 4};
}

struct Magnitude {
  int bin, bins;

  /// In float32 and from the nearer end, as torch.linspace.
  double between(double from, double to) const {
    const auto first = static_cast<float>(from);
    const auto last = static_cast<float>(to);
    if (bins == 1) return first;
    const float step = (last - first) / static_cast<float>(bins - 1);
    return bin < bins / 2 ? std::fma(step, static_cast<float>(bin), first)
                          : std::fma(-step, static_cast<float>(bins - 1 - bin), last);
  }
};

void make_change(Plan& plan, Change change, Magnitude magnitude, const Extremes& most,
                 Interpolation interpolation, Fill fill, Random& random) {
  const auto signed_up_to = [&](double extreme) {
    return magnitude.between(0, extreme) * (random.chance(0.5) ? -1 : 1);
  };
  const auto shear = [&] { return std::atan(signed_up_to(most.shear)) * (180 / std::numbers::pi); };
  const auto warp = [&](const Affine& transform) { affine(plan, transform, interpolation, fill); };
  switch (change) {
    case Change::identity:
      return;
    case Change::shear_x:
      return warp({.shear = {shear(), 0}, .center = Point{}});
    case Change::shear_y:
      return warp({.shear = {0, shear()}, .center = Point{}});
    case Change::shift_x:
      return warp({.translate = {std::trunc(signed_up_to(most.shift_x)), 0}});
    case Change::shift_y:
      return warp({.translate = {0, std::trunc(signed_up_to(most.shift_y))}});
    case Change::rotate:
      return rotate(plan, signed_up_to(most.degrees), interpolation, fill);
    case Change::brightness:
      return plan.adjust_brightness(1 + signed_up_to(most.factor));
    case Change::color:
      return plan.adjust_saturation(1 + signed_up_to(most.factor));
    case Change::contrast:
      return plan.adjust_contrast(1 + signed_up_to(most.factor));
    case Change::sharpness:
      return plan.adjust_sharpness(1 + signed_up_to(most.factor));
    case Change::posterize: {
      const auto bins_for_a_bit =
          static_cast<float>(std::max(magnitude.bins - 1.0, 1.0) / most.bits_lost);
      return plan.posterize(
          static_cast<int>(std::nearbyint(8 - static_cast<float>(magnitude.bin) / bins_for_a_bit)));
    }
    case Change::solarize:
      return plan.solarize(255 * magnitude.between(1, 0));
    case Change::autocontrast:
      return plan.autocontrast();
    case Change::equalize:
      return plan.equalize();
    case Change::invert:
      return plan.solarize(0);
  }
}

/// Any but invert.
Change any_change(Random& random) {
  return static_cast<Change>(random.below(static_cast<int>(Change::invert)));
}

void require_policy(Outline& outline, Interpolation interpolation, Fill fill, int bins) {
  outline.works_on(Reach::image);
  require_warp_filter(interpolation);
  require_fill(fill);
  require_within("num_magnitude_bins", bins, 1, 1 << 20);
}

}  // namespace
}  // namespace detail

void AutoAugment::outline(Outline& outline) const {
  detail::require_policy(outline, interpolation, fill, detail::kLearnedBins);
  detail::require_choice("policy", policy, AutoAugmentPolicy::svhn);
}

void AutoAugment::plan(Plan& plan, Random& random) const {
  const auto& pairs = detail::kLearnedPolicies[static_cast<int>(policy)];
  for (const auto& [change, tenths, bin] : pairs[random.below(std::size(pairs))]) {
    if (!random.chance(tenths / 10.0)) continue;
    make_change(plan, change, {bin, detail::kLearnedBins}, detail::usual_extremes(plan.size()),
                interpolation, fill, random);
  }
}

void RandAugment::outline(Outline& outline) const {
  detail::require_policy(outline, interpolation, fill, num_magnitude_bins);
  detail::require_within("num_ops", num_ops, 0, 1000);
  detail::require_within("magnitude", magnitude, 0, num_magnitude_bins - 1);
}

void RandAugment::plan(Plan& plan, Random& random) const {
  for (int i = 0; i < num_ops; ++i) {
    make_change(plan, detail::any_change(random), {magnitude, num_magnitude_bins},
                detail::usual_extremes(plan.size()), interpolation, fill, random);
  }
}

void TrivialAugmentWide::outline(Outline& outline) const {
  detail::require_policy(outline, interpolation, fill, num_magnitude_bins);
}

void TrivialAugmentWide::plan(Plan& plan, Random& random) const {
  const detail::Change change = detail::any_change(random);
  const int bin = random.between(0, num_magnitude_bins - 1);
  detail::make_change(plan, change, {bin, num_magnitude_bins}, {0.99, 32, 32, 135, 0.99, 6},
                      interpolation, fill, random);
}

}  // namespace pinfeed
