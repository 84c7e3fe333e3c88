#pragma once

#include <cstdint>
#include <vector>

#include "pinfeed/types.h"

namespace pinfeed::test {

using Bytes = std::vector<std::uint8_t>;

enum class Space { ycbcr, rgb, gray, cmyk, ycck };

struct JpegSpec {
  Size size;
  std::uint64_t seed = 0;
  Space space = Space::ycbcr;
  /// The first component's sampling factors.
  int across = 2;
  int down = 2;
  bool progressive = false;
  /// MCUs between restart markers.
  int restart = 0;
  /// EXIF's, from 1 to 8.
  int orientation = 1;
};

/// Noise, in which no misplaced pixel can hide.
Bytes make_jpeg(const JpegSpec& spec);

/// Packed RGB rows.
struct Picture {
  Size size;
  Bytes rgb;

  Picture crop(Rect region) const;
  /// As a viewer shows it under this EXIF orientation.
  Picture upright(int orientation) const;
  bool operator==(const Picture&) const = default;
};

/// libjpeg-turbo's own whole decode of a file with one or three components.
Picture reference_decode(const Bytes& jpeg);

}  // namespace pinfeed::test
