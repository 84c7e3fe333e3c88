// The steps of a Plan that change colours, and its sharpening, which blends as they do.
#include <bit>
#include <cmath>

#include "plan/operators/arguments.h"
#include "plan/plan.h"

namespace pinfeed {
namespace {

using detail::FullPlan;

/// The bits of a float, which is how effects take a factor.
int factor_argument(std::string_view name, double factor) {
  detail::require_within(name, factor, 0, detail::kMaxFactor);
  return std::bit_cast<int>(static_cast<float>(factor));
}

}  // namespace

void Plan::adjust_brightness(double factor) {
  FullPlan::append_effect(*this, detail::kernel::EFFECT_BRIGHTNESS,
                          {factor_argument("Plan::adjust_brightness: factor", factor)});
}

void Plan::adjust_contrast(double factor) {
  FullPlan::append_effect(*this, detail::kernel::EFFECT_CONTRAST,
                          {factor_argument("Plan::adjust_contrast: factor", factor)});
}

void Plan::adjust_saturation(double factor) {
  FullPlan::append_effect(*this, detail::kernel::EFFECT_SATURATION,
                          {factor_argument("Plan::adjust_saturation: factor", factor)});
}

void Plan::adjust_sharpness(double factor) {
  FullPlan::append_effect(*this, detail::kernel::EFFECT_SHARPEN,
                          {factor_argument("Plan::adjust_sharpness: factor", factor)});
}

void Plan::adjust_hue(double turns) {
  detail::require_within("Plan::adjust_hue: turns", turns, -0.5, 0.5);
  FullPlan::append_effect(*this, detail::kernel::EFFECT_HUE, {static_cast<int>(turns * 255)});
}

void Plan::solarize(double threshold) {
  detail::require_within("Plan::solarize: threshold", threshold, 0, 256);
  FullPlan::append_effect(*this, detail::kernel::EFFECT_SOLARIZE,
                          {static_cast<int>(std::ceil(threshold))});
}

void Plan::posterize(int bits) {
  detail::require_within("Plan::posterize: bits", bits, 0, 8);
  FullPlan::append_effect(*this, detail::kernel::EFFECT_POSTERIZE,
                          {(0xff00 >> bits & 255) * 0x010101});
}

void Plan::autocontrast() { FullPlan::append_effect(*this, detail::kernel::EFFECT_AUTOCONTRAST); }

void Plan::equalize() { FullPlan::append_effect(*this, detail::kernel::EFFECT_EQUALIZE); }

void Plan::permute_channels(std::array<int, 3> order) {
  for (const int channel : order) {
    detail::require_within("Plan::permute_channels: a channel", channel, 0, 2);
  }
  FullPlan::append_effect(*this, detail::kernel::EFFECT_PERMUTE,
                          {8 * order[0], 8 * order[1], 8 * order[2]});
}

void Plan::grayscale(int channels) {
  detail::require_channels("Plan::grayscale: channels", channels);
  FullPlan::append_effect(*this, detail::kernel::EFFECT_GRAY);
  detail::full(*this).channels_ = channels;
}

void Plan::look_up(const std::array<Pixel, 256>& table) {
  std::vector<int> entries(table.begin(), table.end());
  if (channels() == 1) {
    for (int& entry : entries) entry = (entry & 255) * 0x010101;
  }
  FullPlan::append_effect(*this, detail::kernel::EFFECT_LOOK_UP, std::move(entries));
}

}  // namespace pinfeed
