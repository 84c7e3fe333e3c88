#include "decoders/raw.h"

#include <cstring>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

void check_raw(std::span<const std::uint8_t> bytes, RawImage raw) {
  if (raw.size.height < 1 || raw.size.width < 1 || raw.channels < 1 || raw.channels > 4 ||
      bytes.size() != raw.size.area() * raw.channels) {
    throw SampleError(text(bytes.size(), " bytes are not an image ", describe(raw.size), " with ",
                           raw.channels, " channel(s)"));
  }
}

ImageView unpack_raw(std::span<const std::uint8_t> bytes, RawImage raw, Rect region,
                     ImageBuffer& buffer) {
  const ImageView image = buffer.reshape(region.size());
  const std::size_t step = raw.channels;
  for (int y = 0; y < region.height; ++y) {
    const std::uint8_t* in = &bytes[(Size(region.y + y, raw.size.width).area() + region.x) * step];
    Pixel* out = image.row(y);
    if (step < 3) {
      for (int x = 0; x < region.width; ++x) out[x] = in[x * step] * 0x010101;
      continue;
    }
    // The high byte means nothing, so every pixel but the last can take a byte of the next.
    const int last = region.width - 1;
    for (int x = 0; x < last; ++x) std::memcpy(&out[x], in + x * step, sizeof(Pixel));
    out[last] = 0;
    std::memcpy(&out[last], in + last * step, 3);
  }
  return image;
}

}  // namespace pinfeed::detail
