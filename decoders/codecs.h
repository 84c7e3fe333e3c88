// The formats that are built in, other than JPEG.
#pragma once

#include <array>
#include <vector>

#include "pinfeed/decoder.h"

namespace pinfeed::detail {

/// A decoder that can often give a region for less than the whole image costs.
class Codec : public Decoder {
 public:
  /// Decodes `region` into `buffer`. Returns nothing if the file is unusual or damaged, and the
  /// caller then uses `decode`. `scratch` is the calling thread's working memory.
  virtual std::optional<ImageView> decode_region(const ImageHeader& header, Rect region,
                                                 ImageBuffer& buffer,
                                                 std::vector<std::uint8_t>& scratch) const = 0;
};

const Codec& png_decoder();
const Codec& webp_decoder();

inline constexpr std::array kCodecs{&png_decoder, &webp_decoder};

}  // namespace pinfeed::detail
