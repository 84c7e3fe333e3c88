// Whatever the host's own JPEG decoders accept, libjpeg-turbo decodes to the same pixels.
// Links: decoders/jpeg/*.cpp decoders/jpeg/[bps]*/*.cpp decoders/orientation.cpp
// Links: -lhwy -ljpeg
#include <cstdlib>
#include <random>

#include "decoders/jpeg/baseline/decoder.h"
#include "decoders/jpeg/libjpeg.h"
#include "decoders/jpeg/progressive/decoder.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pinfeed;
  const detail::Bytes file(data, size);
  detail::JpegHeader header;
  try {
    if (!detail::is_jpeg(file)) return 0;
    header = detail::read_jpeg_header(file);
  } catch (const SampleError&) {
    return 0;
  }
  if (header.size.area() > 1 << 20) return 0;
  // The file's length chooses the region, so that the edges and single pixels have their turn.
  std::mt19937 random(size);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  Rect region{below(header.size.width), below(header.size.height)};
  region.width = 1 + below(header.size.width - region.x);
  region.height = 1 + below(header.size.height - region.y);
  if (below(4) == 0) region = Rect::of(header.size);
  ImageBuffer first;
  ImageBuffer second;
  const std::optional<ImageView> ours =
      header.progressive ? detail::ProgressiveDecoder().decode(file, header, region, first)
                         : detail::BaselineDecoder().decode(file, header, region, first);
  if (!ours) return 0;
  const ImageView theirs = detail::decode_jpeg(file, header, region, second);
  for (int y = 0; y < region.height; ++y) {
    for (int x = 0; x < region.width; ++x) {
      if ((ours->row(y)[x] ^ theirs.row(y)[x]) << 8 != 0) std::abort();
    }
  }
  return 0;
}
