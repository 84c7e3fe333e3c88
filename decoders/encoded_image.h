#pragma once

#include "decoders/jpeg_header.h"
#include "decoders/orientation.h"
#include "pinfeed/image.h"
#include "pinfeed/sample.h"

namespace pinfeed::detail {

/// A thread's room for decoding.
struct DecodeBuffers {
  ImageBuffer stored;
  ImageBuffer upright;
};

/// An image whose header has been read. It borrows the bytes. Failures are SampleError.
class EncodedImage {
 public:
  EncodedImage(Bytes bytes, const DecodeOptions& options, std::optional<RawImage> raw = {});

  /// When upright.
  Size size() const { return raw_ ? raw_->size : orientation_.upright_size(header_.size); }
  /// Decodes `region` of the upright image, and as little else as the format allows.
  ImageView decode(Rect region, DecodeBuffers& buffers) const;

  Bytes bytes() const { return bytes_; }
  /// Null if it is not a JPEG.
  const JpegHeader* jpeg() const { return raw_ ? nullptr : &header_; }
  Orientation orientation() const { return orientation_; }

 private:
  Bytes bytes_;
  std::optional<RawImage> raw_;
  JpegHeader header_;
  Orientation orientation_;
  bool allow_truncated_;
};

}  // namespace pinfeed::detail
