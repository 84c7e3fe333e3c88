// The steps of a Plan that blur.
#include <cmath>
#include <numeric>

#include "pinfeed/error.h"
#include "plan/operators/arguments.h"
#include "plan/plan.h"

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

}  // namespace

void Plan::gaussian_blur(Size kernel, double sigma_x, double sigma_y) {
  detail::FullPlan& self = detail::FullPlan::on_levels(*this);
  detail::require_blur_kernel("Plan::gaussian_blur: kernel", kernel);
  if (!(sigma_x > 0 && sigma_y > 0)) {
    throw std::invalid_argument("Plan::gaussian_blur: sigma must be above 0");
  }
  if (const auto why = detail::why_too_small(size(), kernel)) throw SampleError(*why);
  for (auto [kind, filter] :
       {std::pair(detail::kernel::EFFECT_BLUR_X, gaussian(kernel.width, sigma_x)),
        std::pair(detail::kernel::EFFECT_BLUR_Y, gaussian(kernel.height, sigma_y))}) {
    if (filter[0] > 0) self.append(detail::Effect{kind, std::move(filter)});
  }
}

void Plan::pillow_blur(double radius_x, double radius_y) {
  detail::FullPlan& self = detail::FullPlan::on_levels(*this);
  for (const auto& [kind, radius] : {std::pair(detail::kernel::EFFECT_BOX_X, radius_x),
                                     std::pair(detail::kernel::EFFECT_BOX_Y, radius_y)}) {
    detail::require_within("Plan::pillow_blur: a radius", radius, 0, detail::kMaxBlurRadius);
    const std::vector<int> box = box_for(static_cast<float>(radius));
    // Neighbours that together weigh under half a level change nothing.
    if (box[1] > (1 << 24) - (1 << 15)) continue;
    for (int pass = 0; pass < 3; ++pass) self.append(detail::Effect{kind, box});
  }
}

}  // namespace pinfeed
