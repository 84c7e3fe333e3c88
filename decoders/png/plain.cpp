#include "decoders/png/plain.h"

#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "decoders/png/unfilter.h"

namespace pinfeed::detail {
namespace {

/// Leaves exactly `size` bytes at the start of `scratch`, with a pixel's worth of room after them.
bool inflate_rows(const PngChunks& png, std::size_t size, std::vector<std::uint8_t>& scratch) {
  constexpr std::size_t kBestRatio = 1032;  // of any deflate stream
  std::size_t packed = 0;
  for (const Bytes piece : png.data) packed += piece.size();
  if (size / kBestRatio > packed || packed < sizeof(Pixel)) return false;
  scratch.resize(std::max(scratch.size(), size + packed));
  std::uint8_t* next = &scratch[size];
  for (const Bytes piece : png.data) next = std::ranges::copy(piece, next).out;
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  return inflater &&
         libdeflate_zlib_decompress(inflater.get(), &scratch[size], packed, scratch.data(), size,
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

std::optional<ImageView> decode_plain_png(const PngChunks& png, Rect region, ImageBuffer& buffer,
                                          std::vector<std::uint8_t>& scratch) {
  if (png.depth != 8 || png.interlaced) return {};
  const std::size_t channels = png.channels();
  const std::size_t row_bytes = 1 + png.size.width * channels;  // its filter comes first
  if (!inflate_rows(png, row_bytes * png.size.height, scratch)) return {};
  int start = 0;  // the last row down to the region that does not depend on the one above it
  for (int y = 0; y < png.size.height; ++y) {
    const auto filter = static_cast<PngFilter>(scratch[y * row_bytes]);
    if (filter > PngFilter::paeth) return {};
    if (filter <= PngFilter::left && y <= region.y) start = y;
  }

  // The rows above the region take turns in the first two.
  const ImageView rows = buffer.reshape({2 + region.height, region.x + region.width});
  const auto row_for = [&](int y) { return rows.row(y < region.y ? y & 1 : 2 + y - region.y); };
  std::fill_n(row_for(start - 1), rows.size.width, 0);
  for (int y = start; y < region.y + region.height; ++y) {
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
