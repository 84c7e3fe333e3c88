#pragma once

#include <any>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "pinfeed/image.h"

namespace pinfeed {

/// What a decoder is given. The bytes last until the image is decoded or dropped.
struct ImageFile {
  std::span<const std::uint8_t> bytes;
  /// Decode what there is of a file that ends early, instead of refusing it.
  bool allow_truncated = false;
  /// See DecodeOptions.
  bool clip_deep_gray = false;
};

struct ImageHeader {
  /// What reports call the format, such as "PNG".
  std::string format;
  /// As stored, before any turn.
  Size size;
  /// EXIF's, from 1 to 8. The library does the turning.
  int orientation = 1;
  /// Whatever `read_header` wants to hand to `decode`.
  std::any state{};
};

/// One image format, or several. Both functions are called from many threads at once, and throw
/// SampleError for a bad file.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Nothing if the content is of another format. It should not allocate for the pixels, because
  /// `max_pixels` is checked after it.
  virtual std::optional<ImageHeader> read_header(const ImageFile& file) const = 0;
  /// Writes every pixel of `image`, which has the header's size.
  virtual void decode(const ImageFile& file, const ImageHeader& header, ImageView image) const = 0;
};

}  // namespace pinfeed
