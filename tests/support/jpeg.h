#pragma once

#include <cstdint>
#include <vector>

#include "pinfeed/types.h"

namespace pinfeed::test {

using Bytes = std::vector<std::uint8_t>;

enum class Space { ycbcr, rgb, gray, cmyk, ycck };
/// In noise no misplaced pixel can hide. Flat blocks are the shortest that a scan can have.
enum class Content { noise, smooth, flat };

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
  Content content = Content::noise;
  /// Below 24 the quantisers need 16 bits.
  int quality = 75;
  /// Huffman tables made for this image, instead of the standard's.
  bool optimize = false;
  /// How many pairs of Huffman tables three components share: 1, 2 or 3.
  int table_pairs = 2;
  /// The sampling factors of the second and third components.
  int chroma_across = 1;
  int chroma_down = 1;
  /// If progressive: bands and steps of precision drawn from the seed, instead of libjpeg's usual.
  bool random_scans = false;
};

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
