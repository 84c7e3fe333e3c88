#include "pinfeed/plan.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "augment/steps.h"
#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed {
namespace {

using detail::Axis;
using detail::Resample;
using detail::Step;

Resample& append_identity(std::vector<Step>& steps, Size size) {
  steps.push_back({Resample{Axis::identity(size.width), Axis::identity(size.height)}});
  return std::get<Resample>(steps.back().action);
}

/// The step that the next crop or flip merges into.
Resample& open_resample(std::vector<Step>& steps, Size size) {
  auto* last = std::get_if<Resample>(&steps.back().action);
  return last != nullptr ? *last : append_identity(steps, size);
}

void crop_axis(Axis& axis, int first, int count) {
  axis.first += axis.flip ? axis.count - first - count : first;
  axis.count = count;
}

/// `axis` does not resize yet, so its crop and flip become those before the resize.
void resize_axis(Axis& axis, int length, Interpolation interpolation) {
  axis = {
      .offset = axis.offset + (axis.mirror ? axis.extent - axis.first - axis.count : axis.first),
      .extent = axis.count,
      .mirror = axis.mirror != axis.flip,
      .scaled = length,
      .interpolation = interpolation,
      .count = length};
}

void check_size(Size size) {
  if (std::min(size.height, size.width) < 1 ||
      std::max(size.height, size.width) > detail::kMaxSide) {
    throw SampleError(detail::text("the transforms would make it ", detail::describe(size),
                                   "; a side must be from 1 to ", detail::kMaxSide));
  }
}

}  // namespace

void Outline::require_levels() const {
  if (normalization) throw std::invalid_argument("it must come before Normalize");
}

Plan::Plan(Size image) { reset(image); }
Plan::Plan(const Plan&) = default;
Plan& Plan::operator=(const Plan&) = default;
Plan::~Plan() = default;

void Plan::reset(Size image) {
  size_ = image;
  x_ = y_ = {};
  steps_.clear();
  append_identity(steps_, image);
}

Rect Plan::region() const {
  const auto span = [](AxisMap map, int length) {
    const int from = detail::round_half_even(map.origin);
    const int to = detail::round_half_even(map.origin + length * map.scale);
    return std::pair(std::min(from, to), std::max(std::abs(to - from), 1));
  };
  const auto [x, width] = span(x_, size_.width);
  const auto [y, height] = span(y_, size_.height);
  return {x, y, width, height};
}

void Plan::crop(Rect rect) {
  if (rect.x < 0 || rect.y < 0 || rect.width < 1 || rect.height < 1 ||
      rect.width > size_.width - rect.x || rect.height > size_.height - rect.y) {
    throw std::invalid_argument("Plan::crop: the rectangle is empty or leaves the image");
  }
  Resample& step = open_resample(steps_, size_);
  crop_axis(step.x, rect.x, rect.width);
  crop_axis(step.y, rect.y, rect.height);
  x_.origin += rect.x * x_.scale;
  y_.origin += rect.y * y_.scale;
  size_ = rect.size();
}

void Plan::resize(Size size, Interpolation interpolation) {
  check_size(size);
  if (size == size_) return;
  Resample* step = &open_resample(steps_, size_);
  if (step->x.resizes() || step->y.resizes()) step = &append_identity(steps_, size_);
  resize_axis(step->x, size.width, interpolation);
  resize_axis(step->y, size.height, interpolation);
  x_.scale *= static_cast<double>(size_.width) / size.width;
  y_.scale *= static_cast<double>(size_.height) / size.height;
  size_ = size;
}

void Plan::flip_horizontally() {
  Axis& axis = open_resample(steps_, size_).x;
  axis.flip = !axis.flip;
  x_ = {x_.origin + size_.width * x_.scale, -x_.scale};
}

void Plan::flip_vertically() {
  Axis& axis = open_resample(steps_, size_).y;
  axis.flip = !axis.flip;
  y_ = {y_.origin + size_.height * y_.scale, -y_.scale};
}

void Plan::pad(Padding padding, PaddingMode mode, Fill fill) {
  if (padding == Padding{}) return;
  const auto [least, most] =
      std::minmax({padding.left, padding.top, padding.right, padding.bottom});
  if (least < 0 || most > 2 * detail::kMaxSide) {
    throw std::invalid_argument("Plan::pad: the padding is negative or too large");
  }
  size_ = {size_.height + padding.top + padding.bottom, size_.width + padding.left + padding.right};
  check_size(size_);
  steps_.push_back({detail::PadStep{padding, mode, fill}});
  x_.origin -= padding.left * x_.scale;
  y_.origin -= padding.top * y_.scale;
}

}  // namespace pinfeed
