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

std::optional<std::string> why_too_small(Size image, Size kernel) {
  if (image.width > kernel.width / 2 && image.height > kernel.height / 2) return {};
  return detail::text("the image is ", detail::describe(image),
                      ", too small for a GaussianBlur kernel ", detail::describe(kernel));
}

}  // namespace

void detail::adjust_sharpness(Plan& plan, double factor) {
  full(plan).append(Effect{kernel::EFFECT_SHARPEN, {float_argument(factor)}});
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
  for (const auto& [kind, side] : {std::pair(detail::kernel::EFFECT_BLUR_X, kernel_size.width),
                                   std::pair(detail::kernel::EFFECT_BLUR_Y, kernel_size.height)}) {
    std::vector<int> filter = gaussian(side, drawn);
    if (filter[0] > 0) detail::full(plan).append(detail::Effect{kind, std::move(filter)});
  }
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
