// The changes, magnitudes and weights are those of timm 1.0's rand_augment_transform.
#include <algorithm>
#include <array>

#include "core/draws.h"
#include "core/spelling/number.h"
#include "pinfeed/operators/policies.h"
#include "plan/operators/affine.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

enum class TimmChange {
  autocontrast,
  equalize,
  invert,
  rotate,
  posterize,
  solarize,
  solarize_add,
  color,
  contrast,
  brightness,
  sharpness,
  shear_x,
  shear_y,
  shift_x,
  shift_y,
  desaturate,
  blur,
};

/// A set of changes, as a weight for each in the order above.
struct TimmSet {
  std::string_view name;
  std::array<double, 17> weights;
  /// Whether a change can be drawn twice for one image.
  bool repeats;
};

constexpr std::array<TimmSet, 4> kTimmSets{{
    {"", {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0}, true},
    {"3a", {0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1}, true},
    {"3aw", {1, 1, 1, 3, 1, 6, 0, 1, 1, 1, 1, 2, 2, 0, 0, 6, 6}, false},
    {"weights", {5, 1, 1, 60, 1, 1, 1, 5, 1, 1, 5, 40, 40, 20, 20, 0, 0}, false},
}};

const TimmSet& timm_set(std::string_view name) {
  const auto* found = std::ranges::find(kTimmSets, name, &TimmSet::name);
  if (found != kTimmSets.end()) return *found;
  throw std::invalid_argument(detail::text("'t", name, "' is not t3a, t3aw or tweights"));
}

std::array<Pixel, 256> lighter_below_middle(int added) {
  std::array<Pixel, 256> pixels{};
  for (int level = 0; level < 256; ++level) {
    pixels[level] = (level < 128 ? level + added : level) * 0x010101;
  }
  return pixels;
}

/// `share` is the magnitude over 10. With `increasing`, a larger one always changes more.
void make_timm_change(Plan& plan, TimmChange change, double share, bool increasing,
                      Interpolation interpolation, Fill fill, Random& random) {
  const auto up_to = [&](double most) { return share * most * (random.chance(0.5) ? -1 : 1); };
  const auto factor = [&] {
    return increasing ? std::max(0.1, 1 + up_to(0.9)) : share * 1.8 + 0.1;
  };
  const auto warp = [&](const std::array<double, 6>& m) {
    plan.warp(m, plan.size(), interpolation, fill);
  };
  const auto steps = [&](int most) {
    const int taken = static_cast<int>(share * most);
    return increasing ? most - taken : taken;
  };
  switch (change) {
    case TimmChange::autocontrast:
      return plan.autocontrast();
    case TimmChange::equalize:
      return plan.equalize();
    case TimmChange::invert:
      return plan.solarize(0);
    case TimmChange::rotate:
      return detail::rotate(plan, up_to(30), interpolation, fill);
    case TimmChange::posterize:
      return plan.posterize(std::clamp(steps(4), 0, 8));
    case TimmChange::solarize:
      return plan.solarize(std::clamp(steps(256), 0, 256));
    case TimmChange::solarize_add:
      return plan.look_up(lighter_below_middle(std::min(128, static_cast<int>(share * 110))));
    case TimmChange::color:
      return plan.adjust_saturation(factor());
    case TimmChange::contrast:
      return plan.adjust_contrast(factor());
    case TimmChange::brightness:
      return plan.adjust_brightness(factor());
    case TimmChange::sharpness:
      return plan.adjust_sharpness(factor());
    case TimmChange::shear_x:
      return warp({1, up_to(0.3), 0, 0, 1, 0});
    case TimmChange::shear_y:
      return warp({1, 0, 0, up_to(0.3), 1, 0});
    case TimmChange::shift_x:
      return warp({1, 0, up_to(0.45) * plan.size().width, 0, 1, 0});
    case TimmChange::shift_y:
      return warp({1, 0, 0, 0, 1, up_to(0.45) * plan.size().height});
    case TimmChange::desaturate:
      return plan.adjust_saturation(1 - std::min(0.5 + 0.5 * share, 1.0));
    case TimmChange::blur: {
      const double radius = std::min(0.1 + 1.9 * share, 2.0);
      return plan.pillow_blur(radius, radius);
    }
  }
}

}  // namespace

TimmAugment::TimmAugment(std::string_view config, Interpolation interpolation, Fill fill)
    : interpolation_(interpolation), fill_(fill) {
  try {
    if (config != "rand" && !config.starts_with("rand-")) {
      throw std::invalid_argument("it must start with 'rand-', as in 'rand-m9-mstd0.5-inc1'");
    }
    for (std::size_t dash = config.find('-'); dash != std::string_view::npos;) {
      const std::size_t start = dash + 1;
      dash = config.find('-', start);
      read_section(config.substr(start, dash - start));
    }
    const TimmSet& set = timm_set(set_);
    const auto changes =
        std::ranges::count_if(set.weights, [](double weight) { return weight > 0; });
    detail::require_within("n", layers_, 0, set.repeats ? 1000 : static_cast<double>(changes));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(detail::text(name, ": config '", config, "': ", error.what()));
  }
}

void TimmAugment::read_section(std::string_view section) {
  if (section.starts_with('t')) {
    set_ = section.substr(1);
    return;
  }
  const std::string_view key = section.substr(0, section.find_first_of("0123456789"));
  const std::string_view digits = section.substr(key.size());
  const std::optional<double> number = detail::spelled_number(digits);
  const bool is_number = number.has_value();
  const double value = number.value_or(0);
  const bool is_count = is_number && value < 1e6 && digits.find('.') == std::string_view::npos;
  if (key == "mstd" && is_number) {
    deviation_ = value;
  } else if (key == "p" && is_number) {
    probability_ = value;
  } else if (key == "m" && is_count) {
    magnitude_ = value;
  } else if (key == "mmax" && is_count) {
    most_magnitude_ = value == 0 ? 10 : value;
  } else if (key == "n" && is_count) {
    layers_ = static_cast<int>(value);
  } else if (key == "inc" && is_count) {
    increasing_ = value != 0;
  } else {
    throw std::invalid_argument(detail::text(
        "'", section,
        "' is not m, mmax, n or inc with a whole number, mstd or p with any, or t with a name"));
  }
}

void TimmAugment::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_warp_filter(interpolation_);
  detail::require_fill(fill_);
}

void TimmAugment::plan(Plan& plan, Random& random) const {
  constexpr double kUniformAbove = 100;  // such a deviation means any magnitude up to the given one
  const TimmSet& set = timm_set(set_);
  std::array weights = set.weights;
  for (int layer = 0; layer < layers_; ++layer) {
    const std::size_t change = detail::draw_by_weight(weights, random);
    if (!set.repeats) weights[change] = 0;
    if (!random.chance(probability_)) continue;
    // The normal draw is rounded, so that the last bits of a C library's functions do not show.
    const double magnitude =
        deviation_ > kUniformAbove
            ? random.uniform(0, magnitude_)
            : magnitude_ + deviation_ * static_cast<float>(detail::draw_normal(random));
    make_timm_change(plan, static_cast<TimmChange>(change),
                     std::clamp(magnitude, 0.0, most_magnitude_) / 10, increasing_ || !set_.empty(),
                     interpolation_, fill_, random);
  }
}

}  // namespace pinfeed
