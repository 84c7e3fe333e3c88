#pragma once

#include "decoders/values/grid.h"
#include "pinfeed/decoder.h"

namespace pinfeed::detail {

/// A mask takes a palette's indices, and planes take its colours.
enum class ValueUse { mask, planes };

/// What a file says of its numbers.
struct ValueLayout {
  /// How many bands it has when read as planes.
  int bands = 1;
  NumberType type;
  /// Whether it has just one band of levels or indices, with or without alpha.
  bool is_mask = true;
};

/// A second base class for a Decoder that can also give the numbers that a file stores. A decoder
/// without it gives three bands of 8 bits.
class ValueDecoder {
 public:
  virtual ValueLayout value_layout(const ImageHeader& header) const = 0;
  /// The whole image as it is stored, in `buffer`. It is called once for a header.
  virtual ValueGrid decode_values(const ImageFile& file, const ImageHeader& header, ValueUse use,
                                  ByteBuffer& buffer) const = 0;

 protected:
  ~ValueDecoder() = default;
};

}  // namespace pinfeed::detail
