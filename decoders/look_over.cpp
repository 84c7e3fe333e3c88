#include "decoders/look_over.h"

#include "decoders/codecs.h"
#include "decoders/jpeg/header.h"
#include "decoders/jpeg/libjpeg.h"
#include "decoders/jpeg/scan/description.h"
#include "decoders/png/chunks.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

std::optional<Size> look_over_jpeg(Bytes file) {
  JpegHeader header = read_jpeg_header(file);
  kernel::ScanImage image{};
  const auto describe = header.progressive ? describe_frame : describe_scan;
  if (!describe(header, Rect::of(header.size), image)) {
    // libjpeg-turbo decodes CMYK and unusual subsampling. One pixel makes it check the tables.
    if (!header.plain) return {};
    ImageBuffer buffer;
    decode_jpeg(file, header, {0, 0, 1, 1}, buffer);
  }
  for (int scans = 1; scans < kMaxScans; ++scans) {
    const AfterScan next = read_next_scan(file, header.scan_offset, header);
    if (next == AfterScan::end) return header.size;
    if (next == AfterScan::unusual || !header.progressive) break;
  }
  return {};
}

}  // namespace

std::optional<Size> look_over(Bytes file) try {
  if (is_jpeg(file)) return look_over_jpeg(file);
  if (is_png(file)) {
    const PngChunks png = read_png_chunks(file, false);
    return is_whole_and_plain(png, file) ? std::optional(png.size) : std::nullopt;
  }
  const std::optional<ImageHeader> webp = webp_decoder().read_header({file});
  return webp ? std::optional(webp->size) : std::nullopt;
} catch (const SampleError&) {
  return {};
}

}  // namespace pinfeed::detail
