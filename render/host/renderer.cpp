#include "render/host/renderer.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "core/arithmetic.h"
#include "render/effects/shared.h"
#include "render/effects/warp_arguments.h"
#include "render/host/effect_pass.h"
#include "render/host/pad.h"

namespace pinfeed::detail {
namespace {

template <class Change>
void change_pixels(ImageView image, const Change& change) {
  for (int y = 0; y < image.size.height; ++y) {
    for (Pixel& pixel : std::span(image.row(y), image.size.width)) pixel = change(pixel);
  }
}

void call(CallStep step, ImageView in, ImageView out) {
  copy_pixels(in, out);
  (*step.function)({out, step.channels, step.random});
  if (step.channels == 1) change_pixels(out, [](Pixel pixel) { return (pixel & 255) * 0x010101; });
}

}  // namespace

void Renderer::decode(const EncodedImage& image, std::span<const FullPlan> plans, bool gray) {
  Rect region = first_footprint(plans.front().steps);
  for (const FullPlan& plan : plans.subspan(1)) region = unite(region, first_footprint(plan.steps));
  decode(image, region, gray);
}

ImageView Renderer::decode(const EncodedImage& image, Rect region, bool gray) {
  region_ = region;
  decoded_ = image.decode(region, buffers_for(image));
  if (gray) change_pixels(decoded_, [](Pixel pixel) { return kernel::gray_pixel(pixel); });
  return decoded_;
}

DecodeBuffers& Renderer::buffers_for(const EncodedImage& image) {
  most_pixels_ = std::max(most_pixels_, image.size().area());
  return decode_buffers_;
}

void Renderer::end_sample() {
  if (!high_water_.exceeds_need(std::exchange(most_pixels_, 0) * sizeof(Pixel))) return;
  decode_buffers_ = {};
  decoded_ = {};
  resampler_ = {};
  step_buffers_ = {};
  malloc_trim(0);  // a decoder's library may have left its own memory with the allocator
}

// Other views read decoded_ too, so no step works in place.
ImageView Renderer::render(std::span<const Step> steps, ImageView target) {
  ImageView image = decoded_;
  std::size_t turn = 0;
  for (std::size_t first = 0, count = 0; first < steps.size(); first += count) {
    const auto& action = steps[first].action;
    const auto* effect = std::get_if<Effect>(&action);
    const auto* warp = std::get_if<WarpStep>(&action);
    count = 1;
    while ((effect != nullptr || warp != nullptr) && first + count < steps.size() &&
           steps[first + count].is_pointwise()) {
      ++count;
    }
    const std::span<const Step> pointwise = steps.subspan(first + 1, count - 1);
    const bool fills_target = target.data != nullptr && first + count == steps.size();
    const auto next = [&](Size size) {
      check_area(size);
      most_pixels_ = std::max(most_pixels_, size.area());
      return image = fills_target ? target : step_buffers_[turn++ % 2].reshape(size);
    };
    const ImageView in = image;
    if (const auto* resample = std::get_if<Resample>(&action)) {
      Rect read = footprint(*resample);
      if (first == 0) {
        read.x -= region_.x;
        read.y -= region_.y;
      }
      image = in.crop(read);
      if (resample->keeps_pixels() && !fills_target) continue;
      resampler_.run(*resample, in.crop(read), next(resample->size()));
    } else if (const auto* padding = std::get_if<PadStep>(&action)) {
      pad(*padding, in, next(padded(in.size, padding->padding)));
    } else if (warp != nullptr) {
      run_pass(effect_for(*warp, in.size), pointwise, in, next(warp->result), resampler_);
    } else if (effect != nullptr) {
      run_pass(*effect, pointwise, in, next(in.size), resampler_);
    } else {
      call(std::get<CallStep>(action), in, next(in.size));
    }
  }
  return image;
}

}  // namespace pinfeed::detail
