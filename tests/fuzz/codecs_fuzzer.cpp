// Feeds libFuzzer's bytes to the PNG and WebP decoders: the chunk walk, the metadata, and the
// placing of rows and frames. It also reads them as masks and planes, which adds TIFF and .npy. A
// region that is given by itself equals that of the whole image.
//
// Links: decoders/png/*.cpp decoders/webp.cpp decoders/orientation.cpp decoders/raw.cpp
// Links: decoders/values/*.cpp decoders/values/tiff/*.cpp decoders/inflater.cpp
// Links: decoders/encoded_image.cpp decoders/kept/planes.cpp
// Links: decoders/jpeg/*.cpp decoders/jpeg/[bps]*/*.cpp
// Links: -ldeflate -lhwy -ljpeg -lpng -lz -lwebpdemux -lwebp
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include "decoders/codecs.h"
#include "decoders/png/metadata.h"
#include "decoders/values/value_image.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

Rect any_region(Size size, std::size_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  Rect region{below(size.width), below(size.height)};
  region.width = 1 + below(size.width - region.x);
  region.height = 1 + below(size.height - region.y);
  return region;
}

void decode_if_small(const Codec& decoder, const ImageFile& file) {
  try {
    const std::optional<ImageHeader> header = decoder.read_header(file);
    if (!header) return;
    if (header->size.height < 1 || header->size.width < 1) std::abort();
    if (header->size.area() > 1 << 16) return;
    std::vector<Pixel> pixels(header->size.area());
    const ImageView whole{pixels.data(), header->size, header->size.width};
    const Rect region = any_region(whole.size, file.bytes.size());
    ImageBuffer buffer;
    std::vector<std::uint8_t> scratch;
    const std::optional<ImageView> part = decoder.decode_region(*header, region, buffer, scratch);
    // This can throw though the region was given: a WebP may be damaged below it, and libdeflate
    // overlooks flaws in a PNG's code tables that leave its pixels and their checksum right.
    decoder.decode(file, *header, whole);
    for (int y = 0; part && y < region.height; ++y) {
      for (int x = 0; x < region.width; ++x) {
        if ((part->row(y)[x] ^ whole.crop(region).row(y)[x]) << 8 != 0) std::abort();
      }
    }
  } catch (const SampleError&) {  // the right answer to most inputs
  }
}

void decode_values_if_small(Bytes file, bool allow_truncated) {
  try {
    const DecodeOptions options{.allow_truncated = allow_truncated, .max_pixels = 1 << 16};
    const ValueImage image(file, options);
    const Size size = image.size();
    const Rect region = any_region(size, file.size());
    ValueBuffers buffers;
    std::vector<float> part(region.size().area() * image.bands());
    image.decode_planes(region, buffers, part.data());
    std::vector<float> whole(size.area() * image.bands());
    image.decode_planes(Rect::of(size), buffers, whole.data());
    // A JPEG that is damaged need not agree with itself.
    for (int row = 0; file[0] != 0xff && row < region.height * image.bands(); ++row) {
      const int y = row / region.height * size.height + region.y + row % region.height;
      if (std::memcmp(&part[Size(row, region.width).area()],
                      &whole[Size(y, size.width).area() + region.x],
                      region.width * sizeof(float)) != 0) {
        std::abort();
      }
    }
    const MaskView mask = image.decode_mask(region, buffers);
    for (int y = 0; y < region.height; ++y) {
      std::memcpy(part.data(), mask.data + y * mask.stride,
                  Size(region.width, mask.value_bytes).area());
    }
  } catch (const SampleError&) {  // the right answer to most inputs
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pinfeed::detail;
  for (const auto codec : kCodecs) {
    for (const bool allow : {false, true}) decode_if_small(codec(), {{data, size}, allow});
  }
  for (const bool allow : {false, true}) decode_values_if_small({data, size}, allow);
  for (const char* type : {"eXIf", "tEXt", "zTXt", "iTXt"}) {
    PngMetadata metadata;
    metadata.note(type, {data, size});
    metadata.orientation();
  }
  return 0;
}
