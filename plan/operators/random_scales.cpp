#include <algorithm>

#include "pinfeed/error.h"
#include "pinfeed/operators/geometry.h"
#include "pinfeed/operators/scales.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

/// The products are in the factor's own precision, and are truncated, as torchvision's are.
template <class Real>
Size times(Size size, Real factor) {
  const auto side = [&](int length) {
    return static_cast<int>(std::min<Real>(static_cast<Real>(length) * factor, 1 << 30));
  };
  return {side(size.height), side(size.width)};
}

}  // namespace

void RandomResize::outline(Outline& outline) const {
  detail::require_within("min_size", min_size, 1, Plan::max_side - 1);
  detail::require_within("max_size", max_size, min_size + 1, Plan::max_side);
  outline.resizes(min_size);
  outline.size.reset();
}

void RandomResize::plan(Plan& plan, Random& random) const {
  Resize{random.between(min_size, max_size - 1), interpolation}.plan(plan, random);
}

void RandomShortestSize::outline(Outline& outline) const {
  outline.resizes();
  outline.size.reset();
  if (min_size.empty()) throw std::invalid_argument("min_size is empty");
  for (const int side : min_size) detail::require_within("min_size", side, 1, Plan::max_side);
  if (max_size) detail::require_within("max_size", *max_size, 1, Plan::max_side);
}

void RandomShortestSize::plan(Plan& plan, Random& random) const {
  const Size from = plan.size();
  const auto [shorter, longer] = std::minmax(from.height, from.width);
  double factor = static_cast<double>(min_size[random.below(min_size.size())]) / shorter;
  if (max_size) factor = std::min(factor, static_cast<double>(*max_size) / longer);
  plan.resize(times(from, factor), interpolation);
}

void ScaleJitter::outline(Outline& outline) const {
  outline.resizes();
  outline.size.reset();
  for (const int side : {target_size.height, target_size.width}) {
    detail::require_within("target_size", side, 1, Plan::max_side);
  }
  detail::require_range("scale_range", scale_range);
  detail::require_within("scale_range", scale_range.high, 0, Plan::max_side);
}

void ScaleJitter::plan(Plan& plan, Random& random) const {
  const Size from = plan.size();
  const double fitting = std::min(static_cast<double>(target_size.height) / from.height,
                                  static_cast<double>(target_size.width) / from.width);
  const auto drawn = static_cast<float>(detail::draw(scale_range, random));
  plan.resize(times(from, static_cast<float>(fitting) * drawn), interpolation);
}

void RandomZoomOut::outline(Outline& outline) const {
  outline.pads();
  detail::require_fill(fill);
  detail::require_range("side_range", side_range, 1, 1024);
  detail::require_probability(p);
  outline.size.reset();
}

void RandomZoomOut::plan(Plan& plan, Random& random) const {
  if (!random.chance(p)) return;
  const Size canvas = times(plan.size(), static_cast<float>(detail::draw(side_range, random)));
  if (std::max(canvas.height, canvas.width) > Plan::max_side) {
    throw SampleError(detail::text("RandomZoomOut would make it ", detail::describe(canvas),
                                   "; a side must be from 1 to ", Plan::max_side));
  }
  const int spare_x = canvas.width - plan.size().width;
  const int spare_y = canvas.height - plan.size().height;
  const auto left = static_cast<int>(random.uniform(0, spare_x));
  const auto top = static_cast<int>(random.uniform(0, spare_y));
  plan.pad({left, top, spare_x - left, spare_y - top}, PaddingMode::constant, fill);
}

}  // namespace pinfeed
