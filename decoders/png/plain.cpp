#include "decoders/png/plain.h"

#include <algorithm>

#include "decoders/png/unfilter.h"

namespace pinfeed::detail {

std::optional<int> inflate_png_rows(const PngChunks& png, int top, Inflater& inflater,
                                    std::vector<std::uint8_t>& scratch) {
  const std::size_t row_bytes = png.row_bytes();
  std::size_t packed = 0;
  for (const Bytes piece : png.data) packed += piece.size();
  if (row_bytes > (packed + 1) * Inflater::kBestRatio / png.size.height || packed < sizeof(Pixel))
    return {};
  const std::size_t size = row_bytes * png.size.height;
  scratch.resize(std::max(scratch.size(), size + packed));
  std::uint8_t* next = &scratch[size];
  for (const Bytes piece : png.data) next = std::ranges::copy(piece, next).out;
  if (inflater.inflate({&scratch[size], packed}, {scratch.data(), size}) != size) return {};
  int start = 0;
  for (int y = 0; y < png.size.height; ++y) {
    const auto filter = static_cast<PngFilter>(scratch[y * row_bytes]);
    if (filter > PngFilter::paeth) return {};
    if (filter <= PngFilter::left && y <= top) start = y;
  }
  return start;
}

std::optional<ImageView> decode_plain_png(const PngChunks& png, Rect region, ImageBuffer& buffer,
                                          std::vector<std::uint8_t>& scratch) {
  if (png.depth != 8 || png.interlaced) return {};
  const std::size_t channels = png.channels();
  const std::size_t row_bytes = png.row_bytes();
  Inflater inflater;
  const std::optional<int> start = inflate_png_rows(png, region.y, inflater, scratch);
  if (!start) return {};

  // The rows above the region take turns in the first two.
  const ImageView rows = buffer.reshape({2 + region.height, region.x + region.width});
  const auto row_for = [&](int y) { return rows.row(y < region.y ? y & 1 : 2 + y - region.y); };
  std::fill_n(row_for(*start - 1), rows.size.width, 0);
  for (int y = *start; y < region.y + region.height; ++y) {
    const std::uint8_t* row = &scratch[y * row_bytes];
    unfilter_row(static_cast<PngFilter>(row[0]), row + 1, channels, row_for(y - 1), row_for(y),
                 rows.size.width);
  }
  const ImageView image = rows.crop({region.x, 2, region.width, region.height});
  if (channels >= 3) return image;
  const std::array<Pixel, 256> colors = png.colors();
  for (int y = 0; y < region.height; ++y) {
    for (Pixel& pixel : std::span(image.row(y), region.width)) pixel = colors[pixel & 255];
  }
  return image;
}

}  // namespace pinfeed::detail
