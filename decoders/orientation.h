#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "pinfeed/image.h"

namespace pinfeed::detail {

/// How to find an upright pixel in the stored image: swap its coordinates if `transposed`, then
/// mirror them along the stored axes.
struct Orientation {
  bool transposed = false;
  bool mirror_x = false;
  bool mirror_y = false;

  /// Values outside 1 to 8 mean upright.
  static Orientation from_exif(int value);
  bool is_upright() const { return !transposed && !mirror_x && !mirror_y; }
  Size upright_size(Size stored) const {
    return transposed ? Size{stored.width, stored.height} : stored;
  }
  Rect stored_region(Rect upright, Size stored) const;
  ImageView turn_upright(ImageView stored, ImageBuffer& buffer) const;
};

/// The orientation tag of an EXIF block (from its TIFF header on), or of an XMP packet.
std::optional<int> exif_orientation(std::span<const std::uint8_t> tiff);
std::optional<int> xmp_orientation(std::span<const std::uint8_t> packet);
/// The orientation that `exif` states, or else `xmp`, or else 1. Either may be empty, and `exif`
/// may keep its JPEG prefix.
int stated_orientation(std::span<const std::uint8_t> exif, std::span<const std::uint8_t> xmp);

}  // namespace pinfeed::detail
