// A reader for each format in which numbers are stored.
#pragma once

#include <memory>

#include "decoders/inflater.h"
#include "decoders/values/value_decoder.h"

namespace pinfeed::detail {

struct DecodeBuffers;

/// One thread's working memory, which all the readers share.
struct ValueScratch {
  Inflater inflater;
  std::vector<std::uint8_t> inflated;
  ByteBuffer block;
  ByteBuffer stored;
  ByteBuffer looked_up;
  std::shared_ptr<DecodeBuffers> colors;  ///< null until it is needed
};

struct ValueHeader {
  Size size;  ///< as stored
  int orientation = 1;
  ValueLayout layout;
};

/// A file whose header has been read. It borrows the bytes. Failures are SampleError.
class ValueReader {
 public:
  virtual ~ValueReader() = default;

  const ValueHeader& header() const { return header_; }
  /// A region of the stored image, in the file's bytes or in `scratch`.
  virtual ValueGrid read(Rect region, ValueUse use, ValueScratch& scratch) const = 0;

 protected:
  ValueHeader header_;
};

/// Throws SampleError if an image of this size has more values than four bands of `max_pixels`. The
/// message calls the image `what`.
void check_value_count(Size size, std::size_t bands, const DecodeOptions& options,
                       const char* what = "the image");

using OpenedValues = std::shared_ptr<const ValueReader>;

OpenedValues open_png_values(Bytes file, const DecodeOptions& options);
OpenedValues open_tiff_values(Bytes file, const DecodeOptions& options);

bool is_npy(Bytes file);
OpenedValues open_npy_values(Bytes file);
OpenedValues open_raw_values(Bytes pixels, RawImage raw);

/// Opens any other format that EncodedImage reads.
OpenedValues open_decoded_values(Bytes file, const DecodeOptions& options);

}  // namespace pinfeed::detail
