#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pinfeed/types.h"

namespace pinfeed {

/// Red in the low byte, then green and blue. The high byte means nothing. Four bytes make a pixel
/// one lane of a vector and one load of a kernel.
using Pixel = std::uint32_t;

/// Pixels that someone else owns.
struct ImageView {
  Pixel* data = nullptr;
  Size size;
  std::ptrdiff_t stride = 0;  ///< pixels from one row to the next

  Pixel* row(int y) const { return data + y * stride; }
  ImageView crop(Rect region) const { return {row(region.y) + region.x, region.size(), stride}; }
};

/// The two have one size.
inline void copy_pixels(ImageView from, ImageView to) {
  for (int y = 0; y < from.size.height; ++y) std::copy_n(from.row(y), from.size.width, to.row(y));
}

/// Storage that only grows, so that a thread soon stops allocating.
class ImageBuffer {
 public:
  /// A dense view with unspecified contents. Earlier views end.
  ImageView reshape(Size size) {
    if (pixels_.size() < size.area()) {
      pixels_.clear();
      pixels_.resize(size.area());
    }
    return {pixels_.data(), size, size.width};
  }

 private:
  std::vector<Pixel> pixels_;
};

class Decoder;

struct DecodeOptions {
  /// Turn images upright first.
  bool exif_orientation = true;
  /// Decode what there is of a file that ends early, instead of refusing it.
  bool allow_truncated = false;
  /// A larger image is refused from its header.
  std::uint64_t max_pixels = 250'000'000;
  /// Asked in turn about each file that the built-in decoders do not take: see decoder.h.
  std::vector<std::shared_ptr<const Decoder>> decoders{};
  /// 16-bit gray is cut off at 255, as in Pillow's convert("RGB"), instead of giving its high byte.
  bool clip_deep_gray = false;
};

/// Decodes a whole image into `buffer`. Throws SampleError if it is bad.
ImageView decode(std::span<const std::uint8_t> bytes, ImageBuffer& buffer,
                 const DecodeOptions& options = {});

}  // namespace pinfeed
