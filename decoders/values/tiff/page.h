#pragma once

#include <string>

#include "decoders/values/reader.h"
#include "decoders/values/tiff/compression.h"
#include "decoders/values/tiff/directory.h"
#include "decoders/values/tiff/predictor.h"

namespace pinfeed::detail {

enum class TiffColors { white_is_zero, black_is_zero, rgb, palette, ycbcr = 6 };

/// What the tags of a TIFF's one image say. It borrows the file.
struct TiffPage {
  /// Passes over overviews and transparency masks. Throws SampleError for a stack of images.
  explicit TiffPage(Bytes file);

  /// Names, for a message, a feature of the page that the built-in reader lacks. It is empty if
  /// there is none.
  std::string unread_feature() const;
  ValueHeader value_header() const;
  std::array<Pixel, 256> palette() const;

  TiffDirectory tags;
  Size size;
  int bands;
  int depth;        ///< bits in a value
  NumberType type;  ///< the narrowest type that holds a value
  TiffColors colors;
  TiffCompression compression;
  TiffPredictor predictor;
};

/// Reads a tag that counts something. Throws SampleError, whose message calls the tag `name`,
/// unless the count is positive and fits an int.
int tiff_count(const TiffDirectory& tags, TiffTag tag, const char* name, int otherwise = 0);

}  // namespace pinfeed::detail
