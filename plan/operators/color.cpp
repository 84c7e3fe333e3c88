#include "pinfeed/operators/color.h"

#include <utility>

#include "plan/operators/arguments.h"

namespace pinfeed {

void ColorJitter::outline(Outline& outline) const {
  outline.works_on(contrast ? Reach::image : Reach::pixel);
  if (brightness) detail::require_range("brightness", *brightness, 0, detail::kMaxFactor);
  if (contrast) detail::require_range("contrast", *contrast, 0, detail::kMaxFactor);
  if (saturation) detail::require_range("saturation", *saturation, 0, detail::kMaxFactor);
  if (hue) detail::require_range("hue", *hue, -0.5, 0.5);
}

void ColorJitter::plan(Plan& plan, Random& random) const {
  struct Change {
    std::optional<Range> range;
    double neutral;
    void (Plan::*apply)(double);
  };
  std::array<Change, 4> changes{{{brightness, 1, &Plan::adjust_brightness},
                                 {contrast, 1, &Plan::adjust_contrast},
                                 {saturation, 1, &Plan::adjust_saturation},
                                 {hue, 0, &Plan::adjust_hue}}};
  for (std::size_t i = changes.size() - 1; i > 0; --i) {
    std::swap(changes[i], changes[random.below(i + 1)]);
  }
  for (const auto& [range, neutral, apply] : changes) {
    if (range && (range->low != neutral || range->high != neutral)) {
      (plan.*apply)(detail::draw(*range, random));
    }
  }
}

void Grayscale::outline(Outline& outline) const {
  detail::require_channels("num_output_channels", num_output_channels);
  outline.grays(num_output_channels);
}

void Grayscale::plan(Plan& plan, Random& /*random*/) const { plan.grayscale(num_output_channels); }

void RandomGrayscale::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
}

void RandomGrayscale::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.grayscale(plan.channels());
}

void RandomSolarize::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
  detail::require_level("threshold", threshold, 256);
}

void RandomSolarize::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.solarize(threshold);
}

void RandomPosterize::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
  detail::require_within("bits", bits, 0, 8);
}

void RandomPosterize::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.posterize(bits);
}

void RandomAutocontrast::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_probability(p);
}

void RandomAutocontrast::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.autocontrast();
}

void RandomEqualize::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_probability(p);
}

void RandomEqualize::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.equalize();
}

void RandomInvert::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
}

void RandomInvert::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.solarize(0);
}

}  // namespace pinfeed
