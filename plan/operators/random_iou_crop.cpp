#include <algorithm>

#include "pinfeed/operators/geometry.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

bool holds_centre(Rect crop, const BoundingBox& box) {
  const double x = (box.left + box.right) / 2;
  const double y = (box.top + box.bottom) / 2;
  return crop.x < x && x < crop.x + crop.width && crop.y < y && y < crop.y + crop.height;
}

/// Intersection over union, of a crop and a box whose centre it holds.
double overlap_of(Rect crop, const BoundingBox& box) {
  const auto shared = [](double from, double to, double start, double length) {
    return std::min(to, start + length) - std::max(from, start);
  };
  const double both = shared(box.left, box.right, crop.x, crop.width) *
                      shared(box.top, box.bottom, crop.y, crop.height);
  const double own = (box.right - box.left) * (box.bottom - box.top);
  return both / (own + static_cast<double>(crop.size().area()) - both);
}

std::optional<Rect> try_crop(const RandomIoUCrop& op, const Plan& plan, double least_overlap,
                             Random& random) {
  const Size from = plan.size();
  const auto width = static_cast<int>(from.width * random.uniform(op.min_scale, op.max_scale));
  const auto height = static_cast<int>(from.height * random.uniform(op.min_scale, op.max_scale));
  if (width == 0 || height == 0) return {};
  const double ratio = static_cast<double>(width) / height;
  if (ratio < op.min_aspect_ratio || ratio > op.max_aspect_ratio) return {};
  const Rect crop{static_cast<int>(random.uniform(0, from.width - width)),
                  static_cast<int>(random.uniform(0, from.height - height)), width, height};
  const bool suits = std::ranges::any_of(plan.boxes(), [&](const BoundingBox& box) {
    return holds_centre(crop, box) && overlap_of(crop, box) >= least_overlap;
  });
  return suits ? std::optional(crop) : std::nullopt;
}

}  // namespace

void RandomIoUCrop::outline(Outline& outline) const {
  outline.works_on(Reach::geometry);
  detail::require_range("min_scale and max_scale", {min_scale, max_scale}, 0, 1);
  detail::require_range("min_aspect_ratio and max_aspect_ratio",
                        {min_aspect_ratio, max_aspect_ratio});
  if (sampler_options.empty()) throw std::invalid_argument("sampler_options is empty");
  for (const double option : sampler_options) {
    detail::require_within("each of sampler_options", option, 0, HUGE_VAL);
  }
  detail::require_within("trials", trials, 1, 10'000);
  outline.size.reset();
  outline.needs_boxes(name);
}

void RandomIoUCrop::plan(Plan& plan, Random& random) const {
  // Without an option of 1, torchvision would try for ever on an image that no crop suits.
  constexpr int kMostOptionsDrawn = 100;
  for (int drawn = 0; drawn < kMostOptionsDrawn && !plan.boxes().empty(); ++drawn) {
    const double least_overlap = sampler_options[random.below(sampler_options.size())];
    if (least_overlap >= 1) return;
    for (int trial = 0; trial < trials; ++trial) {
      const std::optional<Rect> crop = try_crop(*this, plan, least_overlap, random);
      if (!crop) continue;
      for (std::size_t i = 0; i < plan.boxes().size(); ++i) {
        if (!holds_centre(*crop, plan.boxes()[i])) plan.drop_box(i);
      }
      return plan.crop(*crop);
    }
  }
}

}  // namespace pinfeed
