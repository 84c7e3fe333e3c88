#include "decoders/kept/prepared_image.h"

#include "decoders/jpeg/header_writer.h"
#include "decoders/jpeg/progressive/recode.h"
#include "decoders/jpeg/scan/indexed_scan.h"
#include "decoders/kept/planes.h"

namespace pinfeed::detail {

PreparedImage::PreparedImage(const EncodedImage& image, DecodeBuffers& buffers,
                             IndexedBody indexed) {
  const ImageHeader& header = image.header();
  kept_.layout = {KeptForm::file, header.size.height, header.size.width, header.orientation};
  kernel::ScanImage scan{};
  // A baseline scan that cannot be indexed is still decoded by region, and on a device.
  const bool is_baseline =
      image.jpeg() != nullptr && describe_scan(*image.jpeg(), Rect::of(header.size), scan);
  if (try_scan(image, buffers, std::move(indexed)) ||
      (!is_baseline && try_planes(image, buffers))) {
    kept_.body.size = body_.size();
    body_.resize(body_.size() + KeptBody::kOverrun);
    kept_.body.host = body_.data();
    kept_.jpeg_header = header_;
  } else {
    kept_.body = {image.bytes().size(), image.bytes().data()};
  }
}

std::size_t PreparedImage::expected_bytes(const EncodedImage& image) {
  const JpegHeader* jpeg = image.jpeg();
  if (jpeg == nullptr || jpeg->components > 3) return 3 * image.size().area();
  const std::size_t scans = image.bytes().size() - jpeg->scan_offset;
  return scans + scans / (jpeg->progressive ? 5 : 12);
}

bool PreparedImage::try_scan(const EncodedImage& image, DecodeBuffers& buffers,
                             IndexedBody indexed) {
  const JpegHeader* jpeg = image.jpeg();
  if (jpeg == nullptr) return false;
  if (jpeg->progressive) {
    indexed.scan = recode(image.bytes(), *jpeg, buffers.progressive, indexed.bytes);
  } else if (!indexed.scan) {
    buffers.baseline.decode_and_index(image.bytes(), *jpeg, {0, 0, 1, 1}, buffers.stored, indexed);
  }
  if (!indexed.scan) return false;
  header_ = write_jpeg_header(indexed.scan->header);
  body_ = std::move(indexed.bytes);
  kept_.layout.form = KeptForm::scan;
  kept_.layout.run_mcus = indexed.scan->run_mcus;
  return true;
}

bool PreparedImage::try_planes(const EncodedImage& image, DecodeBuffers& buffers) {
  try {
    const ImageView pixels = image.decode_stored(Rect::of(kept_.layout.size()), buffers);
    kept_.layout.planes = split_into_planes(pixels, kept_.layout, body_);
  } catch (const SampleError&) {  // the damage may lie outside a crop, which is then delivered
    return false;
  }
  kept_.layout.form = KeptForm::planes;
  return true;
}

}  // namespace pinfeed::detail
