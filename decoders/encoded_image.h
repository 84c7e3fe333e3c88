#pragma once

#include "decoders/codecs.h"
#include "decoders/jpeg/baseline/decoder.h"
#include "decoders/jpeg/header.h"
#include "decoders/jpeg/progressive/decoder.h"
#include "decoders/kept/kept_image.h"
#include "decoders/orientation.h"
#include "pinfeed/decoder.h"
#include "pinfeed/image.h"
#include "pinfeed/sample.h"

namespace pinfeed::detail {

/// One thread's working memory for decoding.
struct DecodeBuffers {
  ImageBuffer stored;
  ImageBuffer upright;
  BaselineDecoder baseline;
  ProgressiveDecoder progressive;
  std::vector<std::uint8_t> scratch;
};

/// Throws SampleError if an image of this size has more than `max_pixels`.
void check_pixel_count(Size size, const DecodeOptions& options);

/// An image whose header has been read. It borrows the bytes and the options' decoders. Failures
/// are SampleError.
class EncodedImage {
 public:
  EncodedImage(Bytes bytes, const DecodeOptions& options, std::optional<RawImage> raw = {});
  /// Borrows an image that the cache keeps as a scan or as planes.
  EncodedImage(const KeptImage& kept, const DecodeOptions& options);

  /// The image's size after its EXIF orientation.
  Size size() const { return orientation_.upright_size(header_.size); }
  std::string_view format() const { return header_.format; }
  /// Decodes `region` of the upright image, and as little else as the format allows.
  ImageView decode(Rect region, DecodeBuffers& buffers) const;

  /// Decodes `region` of the image as it is stored, before its EXIF orientation.
  ImageView decode_stored(Rect region, DecodeBuffers& buffers) const;

  /// Asks a later decode on the host to also write the scan and its seek index to `body`, for the
  /// cache. Only a baseline JPEG does so.
  void index_while_decoding(IndexedBody& body) { to_index_ = &body; }

  const ImageHeader& header() const { return header_; }
  /// The file's bytes, which are empty for an image from the cache.
  Bytes bytes() const { return file_.bytes; }
  /// The cache's entry, or null if the image is not from the cache.
  const KeptImage* kept() const { return kept_; }
  /// The JPEG's header, or null for another format.
  const JpegHeader* jpeg() const { return jpeg_ ? &*jpeg_ : nullptr; }
  /// The decoder that took the file. It is null for a JPEG, raw pixels and an image from the cache.
  const Decoder* decoder() const { return decoder_; }
  Orientation orientation() const { return orientation_; }

 private:
  void identify(const DecodeOptions& options);
  bool offer_to(const Decoder& decoder);
  bool offer_to_users(const DecodeOptions& options);
  void apply(const DecodeOptions& options);
  ImageView decode_kept(Rect region, DecodeBuffers& buffers) const;

  ImageFile file_;
  ImageHeader header_;
  Orientation orientation_;
  IndexedBody* to_index_ = nullptr;
  const KeptImage* kept_ = nullptr;
  // For an image that is not from the cache, exactly one of the next three is set. A scan from the
  // cache sets jpeg_ too. JPEG has no Decoder, because it is decoded by region or on a device.
  std::optional<RawImage> raw_;
  std::optional<JpegHeader> jpeg_;
  const Decoder* decoder_ = nullptr;
  const Codec* codec_ = nullptr;  // the same object as decoder_, if that is built in
};

}  // namespace pinfeed::detail
