// Feeds libFuzzer's bytes to the PNG and WebP decoders: the chunk walk, the metadata, and the
// placing of rows and frames.
//
// Links: decoders/png/*.cpp decoders/webp.cpp decoders/orientation.cpp
// Links: -lpng -lz -lwebpdemux -lwebp
#include <cstdlib>
#include <vector>

#include "decoders/codecs.h"
#include "decoders/png/metadata.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

void decode_if_small(const Decoder& decoder, const ImageFile& file) {
  try {
    const std::optional<ImageHeader> header = decoder.read_header(file);
    if (!header) return;
    if (header->size.height < 1 || header->size.width < 1) std::abort();
    if (header->size.area() > 1 << 16) return;
    std::vector<Pixel> pixels(header->size.area());
    decoder.decode(file, *header, {pixels.data(), header->size, header->size.width});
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
