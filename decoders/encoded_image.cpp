#include "decoders/encoded_image.h"

#include <algorithm>

#include "core/text.h"
#include "decoders/jpeg_host.h"
#include "decoders/raw.h"
#include "pinfeed/error.h"

namespace pinfeed {
namespace detail {

EncodedImage::EncodedImage(Bytes bytes, const DecodeOptions& options, std::optional<RawImage> raw)
    : bytes_(bytes), raw_(raw), allow_truncated_(options.allow_truncated) {
  if (raw) {
    check_raw(bytes, *raw);
  } else {
    if (bytes.empty()) throw SampleError("the file is empty");
    if (!is_jpeg(bytes)) throw SampleError("the file is not a JPEG");
    header_ = read_jpeg_header(bytes);
    if (options.exif_orientation) orientation_ = Orientation::from_exif(header_.orientation);
  }
  if (size().area() > options.max_pixels) {
    throw SampleError(text("the image is ", describe(size()), ", more than max_pixels (",
                           options.max_pixels, ") allows"));
  }
}

ImageView EncodedImage::decode(Rect region, DecodeBuffers& buffers) const {
  if (raw_) return unpack_raw(bytes_, *raw_, region, buffers.stored);
  if (!allow_truncated_ && is_truncated(bytes_, header_)) {
    throw SampleError("the file is truncated; allow_truncated decodes what there is of it");
  }
  const ImageView stored = decode_jpeg(
      bytes_, header_, orientation_.stored_region(region, header_.size), buffers.stored);
  return orientation_.is_upright() ? stored : orientation_.turn_upright(stored, buffers.upright);
}

}  // namespace detail

ImageView decode(std::span<const std::uint8_t> bytes, ImageBuffer& buffer,
                 const DecodeOptions& options) {
  const detail::EncodedImage encoded(bytes, options);
  detail::DecodeBuffers buffers;
  const ImageView decoded = encoded.decode(Rect::of(encoded.size()), buffers);
  const ImageView image = buffer.reshape(decoded.size);
  copy_pixels(decoded, image);
  return image;
}

}  // namespace pinfeed
