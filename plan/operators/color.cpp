#include "pinfeed/operators/color.h"

#include <utility>

#include "plan/operators/adjust.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace detail {

void adjust_brightness(Plan& plan, double factor) {
  full(plan).append(Effect{kernel::EFFECT_BRIGHTNESS, {float_argument(factor)}});
}

void adjust_contrast(Plan& plan, double factor) {
  full(plan).append(Effect{kernel::EFFECT_CONTRAST, {float_argument(factor)}});
}

void adjust_saturation(Plan& plan, double factor) {
  full(plan).append(Effect{kernel::EFFECT_SATURATION, {float_argument(factor)}});
}

void solarize(Plan& plan, double threshold) {
  full(plan).append(Effect{kernel::EFFECT_SOLARIZE, {static_cast<int>(std::ceil(threshold))}});
}

void posterize(Plan& plan, int bits) {
  full(plan).append(Effect{kernel::EFFECT_POSTERIZE, {(0xff00 >> bits & 255) * 0x010101}});
}

void autocontrast(Plan& plan) { full(plan).append(Effect{kernel::EFFECT_AUTOCONTRAST}); }

void equalize(Plan& plan) { full(plan).append(Effect{kernel::EFFECT_EQUALIZE}); }

void adjust_hue(Plan& plan, double turns) {
  full(plan).append(Effect{kernel::EFFECT_HUE, {static_cast<int>(turns * 255)}});
}

void to_gray(Plan& plan) { full(plan).append(Effect{kernel::EFFECT_GRAY}); }

void permute_channels(Plan& plan, std::array<int, 3> order) {
  full(plan).append(Effect{kernel::EFFECT_PERMUTE, {8 * order[0], 8 * order[1], 8 * order[2]}});
}

void look_up(Plan& plan, std::vector<int> pixels) {
  full(plan).append(Effect{kernel::EFFECT_LOOK_UP, std::move(pixels)});
}

}  // namespace detail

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
    void (*apply)(Plan&, double);
  };
  std::array<Change, 4> changes{{{brightness, 1, detail::adjust_brightness},
                                 {contrast, 1, detail::adjust_contrast},
                                 {saturation, 1, detail::adjust_saturation},
                                 {hue, 0, detail::adjust_hue}}};
  for (std::size_t i = changes.size() - 1; i > 0; --i) {
    std::swap(changes[i], changes[random.below(i + 1)]);
  }
  for (const auto& [range, neutral, apply] : changes) {
    if (range && (range->low != neutral || range->high != neutral)) {
      apply(plan, detail::draw(*range, random));
    }
  }
}

void Grayscale::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  if (num_output_channels != 1 && num_output_channels != 3) {
    throw std::invalid_argument(
        detail::text("num_output_channels must be 1 or 3, not ", num_output_channels));
  }
  detail::full(outline).channels = num_output_channels;
}

void Grayscale::plan(Plan& plan, Random& /*random*/) const {
  detail::to_gray(plan);
  detail::full(plan).set_channels(num_output_channels);
}

void RandomGrayscale::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
}

void RandomGrayscale::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) detail::to_gray(plan);
}

void RandomSolarize::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
  detail::require_level("threshold", threshold, 256);
}

void RandomSolarize::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) detail::solarize(plan, threshold);
}

void RandomPosterize::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
  detail::require_within("bits", bits, 0, 8);
}

void RandomPosterize::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) detail::posterize(plan, bits);
}

void RandomAutocontrast::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_probability(p);
}

void RandomAutocontrast::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) detail::autocontrast(plan);
}

void RandomEqualize::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_probability(p);
}

void RandomEqualize::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) detail::equalize(plan);
}

void RandomInvert::outline(Outline& outline) const {
  outline.works_on(Reach::pixel);
  detail::require_probability(p);
}

void RandomInvert::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) detail::solarize(plan, 0);
}

}  // namespace pinfeed
