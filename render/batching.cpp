#include "render/batching.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "plan/steps.h"

namespace pinfeed::detail {

Size Batching::canvas_for(std::span<const Size> rows) const {
  Size canvas;
  for (const Size row : rows) {
    canvas = {std::max(canvas.height, round_up(row.height, pad_multiple)),
              std::max(canvas.width, round_up(row.width, pad_multiple))};
  }
  if (pads() && canvas.area() > kMaxViewPixels) {
    throw SampleError(text("padding would make the batch's images ", describe(canvas),
                           ", more than ", kMaxViewPixels, " pixels; resize them first"));
  }
  return canvas;
}

TensorSpec PictureFormat::spec(std::optional<std::size_t> samples, Size size) const {
  Shape shape = layout == Layout::nhwc ? Shape{size.height, size.width, channels}
                                       : Shape{channels, size.height, size.width};
  if (samples) shape.insert(shape.begin(), static_cast<std::int64_t>(*samples));
  return {std::move(shape), dtype, layout};
}

void PictureFormat::clear_padding(Size picture, Size canvas, std::byte* sample) const {
  if (picture == canvas) return;
  const int planes = planar() ? channels : 1;
  const std::size_t pixel_bytes = sample_bytes(1) / planes;
  for (int line = 0; line < planes * canvas.height; ++line, sample += canvas.width * pixel_bytes) {
    const int kept = line % canvas.height < picture.height ? picture.width : 0;
    std::fill(sample + kept * pixel_bytes, sample + canvas.width * pixel_bytes, std::byte{});
  }
}

std::vector<std::byte> PictureFormat::padded(std::span<const std::byte> dense, Size picture,
                                             Size canvas) const {
  const int planes = planar() ? channels : 1;
  const std::size_t pixel_bytes = sample_bytes(1) / planes;
  std::vector<std::byte> sample(sample_bytes(canvas));
  for (int plane = 0; plane < planes; ++plane) {
    for (int y = 0; y < picture.height; ++y, dense = dense.subspan(picture.width * pixel_bytes)) {
      const std::size_t start = plane * canvas.area() + Size(y, canvas.width).area();
      std::ranges::copy(dense.first(picture.width * pixel_bytes), &sample[start * pixel_bytes]);
    }
  }
  return sample;
}

}  // namespace pinfeed::detail
