#include "pinfeed/operators/filters.h"

#include <numeric>

#include "pinfeed/error.h"
#include "plan/operators/adjust.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

/// In the form that blur_at reads. Weights too small to move a level are left out.
std::vector<int> gaussian(int side, double sigma) {
  constexpr double kNegligible = 1e-4;
  std::vector<double> tail;
  for (int distance = 1; distance <= side / 2; ++distance) {
    const double weight = std::exp(-0.5 * (distance / sigma) * (distance / sigma));
    if (weight < kNegligible) break;
    tail.push_back(weight);
  }
  const double sum = 1 + 2 * std::accumulate(tail.begin(), tail.end(), 0.0);
  std::vector<int> filter{static_cast<int>(tail.size()), 1 << detail::kWeightBits};
  for (const double weight : tail) {
    filter.push_back(static_cast<int>(std::lround(std::ldexp(weight / sum, detail::kWeightBits))));
    filter[1] -= 2 * filter.back();
  }
  return filter;
}

/// The box of which three passes have this deviation (Gwosdek et al., SSVM 2011), in the form that
/// box_at reads. Each value is rounded to a float where Pillow's is.
std::vector<int> box_for(float deviation) {
  const float variance = deviation * deviation / 3;
  const auto side = static_cast<float>(std::sqrt(12.0 * variance + 1));
  const auto whole = static_cast<float>(std::floor((side - 1.0) / 2));
  const float part = (2 * whole + 1) * (whole * (whole + 1) - 3 * variance) /
                     (6 * (variance - (whole + 1) * (whole + 1)));
  const float exact = whole + part;
  const auto radius = static_cast<int>(exact);
  const auto weight = static_cast<int>(0x1p24F / (exact * 2 + 1));
  return {radius, weight, ((1 << 24) - (2 * radius + 1) * weight) / 2};
}

std::optional<std::string> why_too_small(Size image, Size kernel) {
  if (image.width > kernel.width / 2 && image.height > kernel.height / 2) return {};
  return detail::text("the image is ", detail::describe(image),
                      ", too small for a GaussianBlur kernel ", detail::describe(kernel));
}

}  // namespace

void detail::adjust_sharpness(Plan& plan, double factor) {
  full(plan).append(Effect{kernel::EFFECT_SHARPEN, {float_argument(factor)}});
}

void detail::gaussian_blur(Plan& plan, Size kernel, double sigma_x, double sigma_y) {
  for (auto [kind, filter] : {std::pair(kernel::EFFECT_BLUR_X, gaussian(kernel.width, sigma_x)),
                              std::pair(kernel::EFFECT_BLUR_Y, gaussian(kernel.height, sigma_y))}) {
    if (filter[0] > 0) full(plan).append(Effect{kind, std::move(filter)});
  }
}

void detail::pillow_blur(Plan& plan, double radius_x, double radius_y) {
  for (const auto& [kind, radius] :
       {std::pair(kernel::EFFECT_BOX_X, radius_x), std::pair(kernel::EFFECT_BOX_Y, radius_y)}) {
    const std::vector<int> box = box_for(static_cast<float>(radius));
    // Neighbours that together weigh under half a level change nothing.
    if (box[1] > (1 << 24) - (1 << 15)) continue;
    for (int pass = 0; pass < 3; ++pass) full(plan).append(Effect{kind, box});
  }
}

void GaussianBlur::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  for (const int side : {kernel_size.height, kernel_size.width}) {
    detail::require_within("kernel_size", side, 1, 1023);
    if (side % 2 == 0)
      throw std::invalid_argument(detail::text("kernel_size must be odd, not ", side));
  }
  detail::require_range("sigma", sigma);
  if (sigma.low == 0) throw std::invalid_argument("sigma must be above 0");
  if (const auto why = outline.size ? why_too_small(*outline.size, kernel_size) : std::nullopt) {
    throw std::invalid_argument(*why);
  }
}

void GaussianBlur::plan(Plan& plan, Random& random) const {
  if (const auto why = why_too_small(plan.size(), kernel_size)) throw SampleError(*why);
  const double drawn = random.uniform(sigma.low, sigma.high);
  detail::gaussian_blur(plan, kernel_size, drawn, drawn);
}

void PillowBlur::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_range("radius", radius, 0, 256);
}

void PillowBlur::plan(Plan& plan, Random& random) const {
  const double drawn = random.uniform(radius.low, radius.high);
  detail::pillow_blur(plan, drawn, drawn);
}

void RandomAdjustSharpness::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_probability(p);
  detail::require_within("sharpness_factor", sharpness_factor, 0, detail::kMaxFactor);
}

void RandomAdjustSharpness::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) detail::adjust_sharpness(plan, sharpness_factor);
}

}  // namespace pinfeed
