// Feeds libFuzzer's bytes to the PNG and WebP decoders: the chunk walk, the metadata, and the
// placing of rows and frames. A region that is given by itself equals that of the whole image.
//
// Links: decoders/png/*.cpp decoders/webp.cpp decoders/orientation.cpp
// Links: -ldeflate -lhwy -lpng -lz -lwebpdemux -lwebp
#include <cstdlib>
#include <random>
#include <vector>

#include "decoders/codecs.h"
#include "decoders/png/metadata.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

void decode_if_small(const Codec& decoder, const ImageFile& file) {
  try {
    const std::optional<ImageHeader> header = decoder.read_header(file);
    if (!header) return;
    if (header->size.height < 1 || header->size.width < 1) std::abort();
    if (header->size.area() > 1 << 16) return;
    std::vector<Pixel> pixels(header->size.area());
    const ImageView whole{pixels.data(), header->size, header->size.width};
    std::mt19937 random(file.bytes.size());
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    Rect region{below(whole.size.width), below(whole.size.height)};
    region.width = 1 + below(whole.size.width - region.x);
    region.height = 1 + below(whole.size.height - region.y);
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

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pinfeed::detail;
  for (const auto codec : kCodecs) {
    for (const bool allow : {false, true}) decode_if_small(codec(), {{data, size}, allow});
  }
  for (const char* type : {"eXIf", "tEXt", "zTXt", "iTXt"}) {
    PngMetadata metadata;
    metadata.note(type, {data, size});
    metadata.orientation();
  }
  return 0;
}
