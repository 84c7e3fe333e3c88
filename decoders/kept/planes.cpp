#include "decoders/kept/planes.h"

#include <algorithm>

namespace pinfeed::detail {

unsigned split_into_planes(ImageView image, const KeptLayout& layout,
                           std::vector<std::uint8_t>& body) {
  const auto [height, width] = image.size;
  bool is_gray = true;
  for (int y = 0; is_gray && y < height; ++y) {
    is_gray = std::all_of(image.row(y), image.row(y) + width,
                          [](Pixel pixel) { return ((pixel ^ pixel >> 8) & 0xffff) == 0; });
  }
  const unsigned planes = is_gray ? 1 : 3;
  body.resize(layout.pitch() * height * planes);
  for (int y = 0; y < height; ++y) {
    const Pixel* __restrict in = image.row(y);
    for (std::size_t plane = 0; plane < planes; ++plane) {
      std::uint8_t* __restrict out = &body[(plane * height + y) * layout.pitch()];
      for (int x = 0; x < width; ++x) out[x] = static_cast<std::uint8_t>(in[x] >> 8 * plane);
    }
  }
  return planes;
}

ImageView join_planes(Bytes body, const KeptLayout& layout, Rect region, ImageBuffer& buffer) {
  const ImageView image = buffer.reshape(region.size());
  const std::size_t to_next_plane = layout.planes == 1 ? 0 : layout.pitch() * layout.height;
  for (int y = 0; y < region.height; ++y) {
    const std::uint8_t* __restrict red = &body[(region.y + y) * layout.pitch() + region.x];
    const std::uint8_t* __restrict green = red + to_next_plane;
    const std::uint8_t* __restrict blue = green + to_next_plane;
    Pixel* __restrict out = image.row(y);
    for (int x = 0; x < region.width; ++x) out[x] = red[x] | green[x] << 8 | blue[x] << 16;
  }
  return image;
}

}  // namespace pinfeed::detail
