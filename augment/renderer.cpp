#include "augment/renderer.h"

#include <algorithm>

#include "augment/pad.h"
#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

Rect first_footprint(const Plan& plan) {
  return footprint(std::get<Resample>(plan.steps().front().action));
}

/// Pillow's convert("L").
int luma(int red, int green, int blue) {
  return (red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16;
}

void make_gray(ImageView image) {
  for (int y = 0; y < image.size.height; ++y) {
    for (Pixel& pixel : std::span(image.row(y), image.size.width)) {
      const auto channel = [&](int shift) { return static_cast<int>(pixel >> shift & 255); };
      pixel = luma(channel(0), channel(8), channel(16)) * 0x010101;
    }
  }
}

}  // namespace

void Renderer::decode(const EncodedImage& image, std::span<const Plan> plans, bool gray) {
  region_ = first_footprint(plans.front());
  for (const Plan& plan : plans.subspan(1)) region_ = unite(region_, first_footprint(plan));
  decoded_ = image.decode(region_, decode_buffers_);
  gray_ = gray;
  if (gray) make_gray(decoded_);
}

ImageView Renderer::render(const Plan& plan, ImageView target) {
  ImageView image = decoded_;
  std::size_t turn = 0;
  for (const Step& step : plan.steps()) {
    const bool fills_target = target.data != nullptr && &step == &plan.steps().back();
    const auto next = [&](Size size) {
      if (size.area() > kMaxViewPixels) {
        throw SampleError(text("the transforms would make it ", describe(size), ", more than ",
                               kMaxViewPixels, " pixels"));
      }
      return fills_target ? target : turns_[turn++ % 2].reshape(size);
    };
    if (const auto* resample = std::get_if<Resample>(&step.action)) {
      Rect read = footprint(*resample);
      if (&step == &plan.steps().front()) {
        read.x -= region_.x;
        read.y -= region_.y;
      }
      image = image.crop(read);
      if (resample->x.keeps_pixels() && resample->y.keeps_pixels() && !fills_target) continue;
      const ImageView out = next(resample->size());
      resampler_.run(*resample, image, out);
      image = out;
    } else {
      PadStep padding = std::get<PadStep>(step.action);
      const auto [red, green, blue] = padding.fill.levels;
      if (gray_) padding.fill = luma(red, green, blue);
      const auto [left, top, right, bottom] = padding.padding;
      const ImageView out =
          next({image.size.height + top + bottom, image.size.width + left + right});
      pad(padding, image, out);
      image = out;
    }
  }
  return image;
}

}  // namespace pinfeed::detail
