#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "pinfeed/operators/geometry.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

Rect draw_crop(Size image, Range scale, Range ratio, Random& random) {
  constexpr int kAttempts = 10;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const double area = static_cast<double>(image.area()) * random.uniform(scale.low, scale.high);
    const double aspect = std::exp(random.uniform(std::log(ratio.low), std::log(ratio.high)));
    const double width = std::nearbyint(std::sqrt(area * aspect));
    const double height = std::nearbyint(std::sqrt(area / aspect));
    if (width < 1 || width > image.width || height < 1 || height > image.height) continue;
    Rect crop{.width = static_cast<int>(width), .height = static_cast<int>(height)};
    crop.y = random.between(0, image.height - crop.height);
    crop.x = random.between(0, image.width - crop.width);
    return crop;
  }
  // None fitted: the largest central crop whose shape is allowed.
  Size size = image;
  const double aspect = static_cast<double>(image.width) / image.height;
  if (aspect < ratio.low) {
    size.height = std::max(detail::round_half_even(image.width / ratio.low), 1);
  } else if (aspect > ratio.high) {
    size.width = std::max(detail::round_half_even(image.height * ratio.high), 1);
  }
  return {(image.width - size.width) / 2, (image.height - size.height) / 2, size.width,
          size.height};
}

}  // namespace

void RandomResizedCrop::outline(Outline& outline) const {
  outline.resizes();
  detail::require_size(size);
  detail::require_range("scale", scale);
  detail::require_range("ratio", ratio);
  if (ratio.low == 0) throw std::invalid_argument("ratio must be above 0");
  outline.size = size;
}

void RandomResizedCrop::plan(Plan& plan, Random& random) const {
  plan.crop(draw_crop(plan.size(), scale, ratio, random));
  plan.resize(size, interpolation);
}

}  // namespace pinfeed
