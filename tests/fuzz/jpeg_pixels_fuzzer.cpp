// Whatever the host's own JPEG decoders accept, libjpeg-turbo decodes to the same pixels. So it is
// with the form in which the cache keeps the file.
// Links: decoders/jpeg/*.cpp decoders/jpeg/[bps]*/*.cpp decoders/orientation.cpp
// Links: -lhwy -ljpeg
#include <cstdlib>
#include <random>

#include "decoders/jpeg/baseline/decoder.h"
#include "decoders/jpeg/header_writer.h"
#include "decoders/jpeg/libjpeg.h"
#include "decoders/jpeg/progressive/decoder.h"
#include "decoders/jpeg/progressive/recode.h"
#include "decoders/kept/kept_image.h"

namespace pinfeed::detail {
namespace {

/// The file's length chooses it, so that the edges and single pixels have their turn.
Rect some_region(Size size, std::size_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  Rect region{below(size.width), below(size.height)};
  region.width = 1 + below(size.width - region.x);
  region.height = 1 + below(size.height - region.y);
  return below(4) == 0 ? Rect::of(size) : region;
}

void check_decoders(Bytes file, const JpegHeader& header) {
  const Rect region = some_region(header.size, file.size());
  const auto check = [&](std::optional<ImageView> ours) {
    if (!ours) return;
    ImageBuffer buffer;
    const ImageView theirs = decode_jpeg(file, header, region, buffer);
    for (int y = 0; y < region.height; ++y) {
      for (int x = 0; x < region.width; ++x) {
        if ((ours->row(y)[x] ^ theirs.row(y)[x]) << 8 != 0) std::abort();
      }
    }
  };
  ImageBuffer buffer;
  BaselineDecoder baseline;
  IndexedBody kept;
  if (header.progressive) {
    ProgressiveDecoder progressive;
    check(progressive.decode(file, header, region, buffer));
    kept.scan = recode(file, header, progressive, kept.bytes);
  } else {
    check(baseline.decode(file, header, region, buffer));
    check(baseline.decode_and_index(file, header, region, buffer, kept));
  }
  if (!kept.scan) return;
  const std::vector<std::uint8_t> tables = write_jpeg_header(kept.scan->header);
  const IndexedScan scan{read_jpeg_header(tables), kept.scan->run_mcus};
  const std::size_t size = kept.bytes.size();
  kept.bytes.resize(size + KeptBody::kOverrun);
  kept.bytes.shrink_to_fit();  // so that AddressSanitizer sees one byte too many
  check(baseline.decode_indexed({kept.bytes.data(), size}, scan, region, buffer));
}

}  // namespace
}  // namespace pinfeed::detail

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
  if (header.size.area() <= 1 << 20) detail::check_decoders(file, header);
  return 0;
}
