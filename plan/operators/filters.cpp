#include "pinfeed/operators/filters.h"

#include "plan/operators/arguments.h"

namespace pinfeed {

void GaussianBlur::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_blur_kernel("kernel_size", kernel_size);
  detail::require_range("sigma", sigma);
  if (sigma.low == 0) throw std::invalid_argument("sigma must be above 0");
  if (const auto why =
          outline.size ? detail::why_too_small(*outline.size, kernel_size) : std::nullopt) {
    throw std::invalid_argument(*why);
  }
}

void GaussianBlur::plan(Plan& plan, Random& random) const {
  const double drawn = random.uniform(sigma.low, sigma.high);
  plan.gaussian_blur(kernel_size, drawn, drawn);
}

void PillowBlur::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_range("radius", radius, 0, detail::kMaxBlurRadius);
}

void PillowBlur::plan(Plan& plan, Random& random) const {
  const double drawn = random.uniform(radius.low, radius.high);
  plan.pillow_blur(drawn, drawn);
}

void RandomAdjustSharpness::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  detail::require_probability(p);
  detail::require_within("sharpness_factor", sharpness_factor, 0, detail::kMaxFactor);
}

void RandomAdjustSharpness::plan(Plan& plan, Random& random) const {
  if (random.chance(p)) plan.adjust_sharpness(sharpness_factor);
}

}  // namespace pinfeed
