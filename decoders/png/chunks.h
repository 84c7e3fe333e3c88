// libpng is both stricter and laxer than Pillow about a file's chunks, and shows those after the
// pixels only once it has decoded them. So the chunks are walked here.
#pragma once

#include <array>
#include <vector>

#include "decoders/bytes.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

struct PngChunks {
  Size size;  ///< as stored
  int depth = 0;
  int color_type = 0;
  bool interlaced = false;
  int orientation = 1;

  // These point into the file.
  Bytes palette;
  std::vector<Bytes> data;  ///< the compressed pixels, in pieces
  /// The file ends with no other chunk after `data`, so some of it may be missing.
  bool ends_in_data = false;

  std::size_t channels() const;
  /// The bytes in a row, including the first, which names the row's filter.
  std::size_t row_bytes() const { return 1 + (size.width * channels() * depth + 7) / 8; }
  /// The pixel for each gray level or palette index.
  std::array<Pixel, 256> colors() const;
};

bool is_png(Bytes file);
/// As in Pillow, checksums count only before the pixels, and with `allow_truncated` only those of
/// critical chunks. Throws SampleError.
PngChunks read_png_chunks(Bytes file, bool allow_truncated);

/// Whether every chunk passes its checksum, and nothing but dates lies between the pixels and the
/// end.
bool is_whole_and_plain(const PngChunks& png, Bytes file);

}  // namespace pinfeed::detail
