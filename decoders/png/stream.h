// Rows of any PNG from libpng, which also judges the files that the faster paths decline.
#pragma once

#include "decoders/png/chunks.h"

namespace pinfeed::detail {

/// A row, or the part of one that a pass of an interlaced file holds.
struct PngRow {
  /// Each sample is one unscaled byte at depths up to 8. At 16 it is two, and the high one comes
  /// first.
  const std::uint8_t* samples;
  int x;  ///< of the first pixel
  int y;
  std::size_t stride;  ///< columns from one pixel to the next
  std::size_t count;   ///< of pixels
};

class PngRowSink {
 public:
  /// It is called from C, so it must not throw.
  virtual void write(const PngRow& row) = 0;

 protected:
  ~PngRowSink() = default;
};

/// Gives each row to `sink`. Throws SampleError if rows are missing, unless `allow_truncated`.
void stream_png_rows(const PngChunks& png, bool allow_truncated, PngRowSink& sink);

}  // namespace pinfeed::detail
