#include "plan/plan.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

using detail::Axis;
using detail::FullPlan;
using detail::Resample;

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

}  // namespace

void detail::check_size(Size size) {
  if (std::min(size.height, size.width) < 1 ||
      std::max(size.height, size.width) > detail::kMaxSide) {
    throw SampleError(detail::text("the transforms would make it ", detail::describe(size),
                                   "; a side must be from 1 to ", detail::kMaxSide));
  }
}

void detail::check_area(Size size) {
  if (size.area() <= kMaxViewPixels) return;
  throw SampleError(text("the transforms would make it ", describe(size), ", more than ",
                         kMaxViewPixels, " pixels"));
}

void FullPlan::reset(Size image, int channel_count) {
  size_ = image;
  channels_ = channel_count;
  to_image_ = {1, 0, 0, 0, 1, 0};
  finish = {};
  landmarks.reset();
  bucket_size.reset();
  steps.clear();
  append_identity();
}

FullPlan& FullPlan::on_levels(Plan& plan) {
  if (full(plan).finish.normalized) {
    throw std::logic_error(
        "an operator works on levels after Normalize: move it before, and have its outline call "
        "works_on");
  }
  if (full(plan).finish.mixes()) {
    throw std::logic_error("an operator works on levels after mixing, which must come last");
  }
  return full(plan);
}

Resample& FullPlan::append_identity() {
  append(Resample{Axis::identity(size_.width), Axis::identity(size_.height)});
  return std::get<Resample>(steps.back().action);
}

Resample& FullPlan::open_resample() {
  auto* last = std::get_if<Resample>(&steps.back().action);
  return last != nullptr ? *last : append_identity();
}

void FullPlan::map_through(const Matrix& m) {
  for (double* row : {&to_image_[0], &to_image_[3]}) {
    const double x = row[0];
    const double y = row[1];
    row[0] = x * m[0] + y * m[3];
    row[1] = x * m[1] + y * m[4];
    row[2] += x * m[2] + y * m[5];
  }
}

Size Plan::size() const { return detail::full(*this).size_; }

int Plan::channels() const { return detail::full(*this).channels_; }

Rect Plan::region() const {
  const FullPlan& self = detail::full(*this);
  const auto span = [&](const double* row) {
    const double across = row[0] * self.size_.width;
    const double down = row[1] * self.size_.height;
    const auto whole = [](double at) { return detail::round_half_even(std::clamp(at, -1e9, 1e9)); };
    const int from = whole(row[2] + std::min(across, 0.0) + std::min(down, 0.0));
    const int to = whole(row[2] + std::max(across, 0.0) + std::max(down, 0.0));
    return std::pair(from, std::max(to - from, 1));
  };
  const auto [x, width] = span(&self.to_image_[0]);
  const auto [y, height] = span(&self.to_image_[3]);
  return {x, y, width, height};
}

std::span<const BoundingBox> Plan::boxes() const {
  const std::optional<detail::Landmarks>& landmarks = detail::full(*this).landmarks;
  return landmarks ? landmarks->boxes : std::span<const BoundingBox>();
}

std::optional<Size> Plan::bucket() const { return detail::full(*this).bucket_size; }

void Plan::drop_box(std::size_t number) {
  std::optional<detail::Landmarks>& landmarks = detail::full(*this).landmarks;
  if (!landmarks || number >= landmarks->boxes.size()) {
    throw std::invalid_argument("Plan::drop_box: there is no such box");
  }
  landmarks->boxes[number] = {};
}

Pixel FullPlan::pixel_of(Fill fill) const {
  const Pixel pixel = pixels::pixel_of(fill.levels[0], fill.levels[1], fill.levels[2]);
  return channels_ == 1 ? pixels::gray_of(pixel) * 0x010101 : pixel;
}

void Plan::apply(const PixelKernel& kernel, std::vector<int> arguments) {
  FullPlan& self = FullPlan::on_levels(*this);
  self.append(detail::Effect{detail::kernel::EFFECT_USER, std::move(arguments), &kernel});
}

void Plan::call(const HostFunction& function, const Random& random) {
  FullPlan& self = FullPlan::on_levels(*this);
  self.append(detail::CallStep{&function, random, self.channels_});
}

void Plan::crop(Rect rect) {
  FullPlan& self = FullPlan::on_levels(*this);
  if (rect.x < 0 || rect.y < 0 || rect.width < 1 || rect.height < 1 ||
      rect.width > self.size_.width - rect.x || rect.height > self.size_.height - rect.y) {
    throw std::invalid_argument("Plan::crop: the rectangle is empty or leaves the image");
  }
  self.open_resample().crop(rect);
  self.map_through({1, 0, static_cast<double>(rect.x), 0, 1, static_cast<double>(rect.y)});
  self.size_ = rect.size();
  self.move_landmarks(1, -rect.x, 1, -rect.y);
}

void Plan::resize(Size size, Interpolation interpolation) {
  FullPlan& self = FullPlan::on_levels(*this);
  detail::check_size(size);
  detail::require_choice("Plan::resize: interpolation", interpolation, Interpolation::hamming);
  if (size == self.size_) return;
  Resample* step = &self.open_resample();
  if (step->resizes()) step = &self.append_identity();
  resize_axis(step->x, size.width, interpolation);
  resize_axis(step->y, size.height, interpolation);
  self.map_through({static_cast<double>(self.size_.width) / size.width, 0, 0, 0,
                    static_cast<double>(self.size_.height) / size.height, 0});
  const Size before = std::exchange(self.size_, size);
  self.move_landmarks(static_cast<double>(size.width) / before.width, 0,
                      static_cast<double>(size.height) / before.height, 0);
}

void Plan::flip_horizontally() { detail::full(*this).flip(true); }

void Plan::flip_vertically() { detail::full(*this).flip(false); }

void FullPlan::flip(bool horizontally) {
  for (kernel::Patch& patch : finish.patches) {
    auto& box = patch.box;
    if (horizontally) box.x = size_.width - box.x - box.width;
    if (!horizontally) box.y = size_.height - box.y - box.height;
  }
  if (landmarks) landmarks->flip(horizontally, size_);
  const Matrix mirror = horizontally ? Matrix{-1, 0, static_cast<double>(size_.width), 0, 1, 0}
                                     : Matrix{1, 0, 0, 0, -1, static_cast<double>(size_.height)};
  // As a warp, it shares its pass with the pointwise effects that follow.
  if (const auto& last = steps.back().action;
      std::holds_alternative<Effect>(last) || std::holds_alternative<WarpStep>(last)) {
    append_warp(mirror, size_, Interpolation::nearest, {});
    return;
  }
  Resample& step = open_resample();
  Axis& axis = horizontally ? step.x : step.y;
  axis.flip = !axis.flip;
  map_through(mirror);
}

void Plan::pad(Padding padding, PaddingMode mode, Fill fill) {
  FullPlan& self = FullPlan::on_levels(*this);
  detail::require_choice("Plan::pad: mode", mode, PaddingMode::symmetric);
  const auto [left, top, right, bottom] = padding;
  const auto [least, most] = std::minmax({left, top, right, bottom});
  if (least < -2 * detail::kMaxSide || most > 2 * detail::kMaxSide) {
    throw std::invalid_argument("Plan::pad: the padding is too large");
  }
  const auto crop_what_is_negative = [&, any = least < 0] {
    if (!any) return;
    const Padding lost{std::min(padding.left, 0), std::min(padding.top, 0),
                       std::min(padding.right, 0), std::min(padding.bottom, 0)};
    const Size kept = detail::padded(self.size_, lost);
    detail::check_size(kept);
    crop({-lost.left, -lost.top, kept.width, kept.height});
  };
  // A fill can come first, and then a crop may leave nothing else. Other modes repeat what is kept.
  if (mode != PaddingMode::constant) crop_what_is_negative();
  if (most > 0) {
    const Padding added{std::max(left, 0), std::max(top, 0), std::max(right, 0),
                        std::max(bottom, 0)};
    self.append(detail::PadStep{added, mode, self.pixel_of(fill)});
    self.size_ = detail::padded(self.size_, added);
    detail::check_size(self.size_);
    self.map_through(
        {1, 0, static_cast<double>(-added.left), 0, 1, static_cast<double>(-added.top)});
    self.move_landmarks(1, added.left, 1, added.top);
  }
  if (mode == PaddingMode::constant) crop_what_is_negative();
}

}  // namespace pinfeed
