#pragma once

#include "decoders/encoded_image.h"
#include "decoders/kept/kept_image.h"

namespace pinfeed::detail {

/// An image that the host has brought into the form in which the cache keeps it.
class PreparedImage {
 public:
  /// It never refuses an image: a bad one stays a file, whose bytes it borrows. `indexed` is the
  /// scan and seek index, if an earlier decode has already made them.
  PreparedImage(const EncodedImage& image, DecodeBuffers& buffers, IndexedBody indexed = {});
  PreparedImage(const PreparedImage&) = delete;
  PreparedImage& operator=(const PreparedImage&) = delete;

  const KeptImage& kept() const { return kept_; }

  /// Estimates the size of the image's body in the cache, from its header alone.
  static std::size_t expected_bytes(const EncodedImage& image);

 private:
  /// These return false if the image should take another form.
  bool try_scan(const EncodedImage& image, DecodeBuffers& buffers, IndexedBody indexed);
  bool try_planes(const EncodedImage& image, DecodeBuffers& buffers);

  std::vector<std::uint8_t> header_;
  std::vector<std::uint8_t> body_;
  KeptImage kept_;
};

}  // namespace pinfeed::detail
