// Whatever the host's baseline decoder accepts, libjpeg-turbo decodes to the same pixels.
// Links: decoders/baseline/blocks.cpp decoders/baseline/decoder.cpp decoders/baseline/tables.cpp
// Links: decoders/scan/description.cpp decoders/scan/unstuff.cpp decoders/jpeg_header.cpp
// Links: decoders/jpeg_host.cpp decoders/orientation.cpp -lhwy -ljpeg
#include <cstdlib>

#include "decoders/baseline/decoder.h"
#include "decoders/jpeg_host.h"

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
  const Size whole = header.size;
  const Rect region{whole.width / 3, whole.height / 3, (whole.width + 1) / 2,
                    (whole.height + 1) / 2};
  ImageBuffer first;
  ImageBuffer second;
  const std::optional<ImageView> ours =
      detail::BaselineDecoder().decode(file, header, region, first);
  if (!ours) return 0;
  const ImageView theirs = detail::decode_jpeg(file, header, region, second);
  for (int y = 0; y < region.height; ++y) {
    for (int x = 0; x < region.width; ++x) {
      if ((ours->row(y)[x] ^ theirs.row(y)[x]) << 8 != 0) std::abort();
    }
  }
  return 0;
}
