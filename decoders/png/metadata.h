#pragma once

#include <string_view>

#include "decoders/bytes.h"

namespace pinfeed::detail {

/// The places in which a PNG may state its orientation. It borrows the chunks.
class PngMetadata {
 public:
  /// Notes a chunk. Only the last of each kind counts, so at most two are ever decompressed.
  void note(std::string_view type, Bytes body);
  int orientation() const;

 private:
  /// A text chunk, from after its keyword.
  struct Text {
    std::string_view type;
    std::string_view rest;
  };

  Bytes exif_;
  Text hex_exif_;  // as ImageMagick writes it
  Text xmp_;
};

}  // namespace pinfeed::detail
