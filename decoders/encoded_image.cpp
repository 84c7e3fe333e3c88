#include "decoders/encoded_image.h"

#include <algorithm>
#include <stdexcept>

#include "core/text.h"
#include "decoders/jpeg/libjpeg.h"
#include "decoders/kept/planes.h"
#include "decoders/raw.h"
#include "pinfeed/error.h"

namespace pinfeed {
namespace detail {
namespace {

/// The start of a file, for an error message. It is enough to recognise a web page, or a pointer to
/// a file that was never fetched.
std::string first_characters(Bytes bytes) {
  std::string shown;
  for (const std::uint8_t byte : bytes.first(std::min<std::size_t>(bytes.size(), 24))) {
    shown += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
  }
  return shown;
}

}  // namespace

void check_pixel_count(Size size, const DecodeOptions& options) {
  if (size.area() <= options.max_pixels) return;
  throw SampleError(text("the image is ", describe(size), ", more than max_pixels (",
                         options.max_pixels, ") allows"));
}

EncodedImage::EncodedImage(Bytes bytes, const DecodeOptions& options, std::optional<RawImage> raw)
    : file_{bytes, options.allow_truncated, options.clip_deep_gray}, raw_(raw) {
  if (raw) {
    check_raw(bytes, *raw);
    header_ = {"raw", raw->size};
  } else {
    identify(options);
  }
  apply(options);
}

EncodedImage::EncodedImage(const KeptImage& kept, const DecodeOptions& options)
    : header_{"kept", kept.layout.size(), kept.layout.orientation}, kept_(&kept) {
  if (kept.layout.form == KeptForm::scan) jpeg_ = read_jpeg_header(kept.jpeg_header);
  apply(options);
}

void EncodedImage::apply(const DecodeOptions& options) {
  if (options.exif_orientation) orientation_ = Orientation::from_exif(header_.orientation);
  check_pixel_count(size(), options);
}

void EncodedImage::identify(const DecodeOptions& options) {
  if (file_.bytes.empty()) throw SampleError("the file is empty");
  if (is_jpeg(file_.bytes)) {
    try {
      const JpegHeader& jpeg = jpeg_.emplace(read_jpeg_header(file_.bytes));
      header_ = {"JPEG", jpeg.size, jpeg.orientation};
    } catch (const UnreadJpegKind&) {
      if (!offer_to_users(options)) throw;
    }
    return;
  }
  for (const auto codec : kCodecs) {
    if (!offer_to(codec())) continue;
    codec_ = &codec();
    return;
  }
  if (offer_to_users(options)) return;
  throw SampleError(text("the file is not an image in a known format; it starts with '",
                         first_characters(file_.bytes), "'"));
}

bool EncodedImage::offer_to_users(const DecodeOptions& options) {
  return std::ranges::any_of(options.decoders, [&](const auto& decoder) {
    if (!decoder) throw std::invalid_argument("decoders: one of them is null");
    return offer_to(*decoder);
  });
}

bool EncodedImage::offer_to(const Decoder& decoder) {
  std::optional<ImageHeader> header = decoder.read_header(file_);
  if (!header) return false;
  if (header->size.height < 1 || header->size.width < 1) {
    throw SampleError(text("the ", header->format, "'s header says ", describe(header->size)));
  }
  header_ = std::move(*header);
  decoder_ = &decoder;
  return true;
}

ImageView EncodedImage::decode_kept(Rect region, DecodeBuffers& buffers) const {
  const Bytes body = kept_->body.on_host(buffers.scratch);
  if (!jpeg_) return join_planes(body, kept_->layout, region, buffers.stored);
  const IndexedScan scan{*jpeg_, kept_->layout.run_mcus};
  const auto image = buffers.baseline.decode_indexed(body, scan, region, buffers.stored);
  if (!image) throw NeedsTheFile();
  return *image;
}

ImageView EncodedImage::decode_stored(Rect region, DecodeBuffers& buffers) const {
  if (kept_ != nullptr) return decode_kept(region, buffers);
  ImageBuffer& buffer = buffers.stored;
  if (raw_) return unpack_raw(file_.bytes, *raw_, region, buffer);
  if (jpeg_) {
    if (!file_.allow_truncated && lacks_end_marker(file_.bytes, *jpeg_) &&
        !has_every_block(file_.bytes)) {
      throw SampleError(kTruncated);
    }
    if (to_index_ != nullptr) {
      if (const auto image =
              buffers.baseline.decode_and_index(file_.bytes, *jpeg_, region, buffer, *to_index_))
        return *image;
    }
    if (const auto image = buffers.baseline.decode(file_.bytes, *jpeg_, region, buffer))
      return *image;
    if (const auto image = buffers.progressive.decode(file_.bytes, *jpeg_, region, buffer))
      return *image;
    return decode_jpeg(file_.bytes, *jpeg_, region, buffer);
  }
  if (codec_ != nullptr) {
    if (const auto image = codec_->decode_region(header_, region, buffer, buffers.scratch))
      return *image;
  }
  const ImageView whole = buffer.reshape(header_.size);
  decoder_->decode(file_, header_, whole);
  return whole.crop(region);
}

ImageView EncodedImage::decode(Rect region, DecodeBuffers& buffers) const {
  const ImageView stored = decode_stored(orientation_.stored_region(region, header_.size), buffers);
  return orientation_.is_upright() ? stored : orientation_.turn_upright(stored, buffers.upright);
}

}  // namespace detail

ImageView decode(std::span<const std::uint8_t> bytes, ImageBuffer& buffer,
                 const DecodeOptions& options) {
  const detail::EncodedImage encoded(bytes, options);
  detail::DecodeBuffers buffers;
  ImageBuffer& result = encoded.orientation().is_upright() ? buffers.stored : buffers.upright;
  result = std::move(buffer);
  const ImageView decoded = encoded.decode(Rect::of(encoded.size()), buffers);
  buffer = std::move(result);
  return decoded;
}

}  // namespace pinfeed
