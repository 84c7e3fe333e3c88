#pragma once

#include <memory>
#include <optional>

#include "decoders/jpeg/header.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

/// Decodes the JPEGs that a device can, on the host, to libjpeg-turbo's pixels. It is faster,
/// mostly because it passes over blocks outside the region several symbols at a time. It holds one
/// thread's working memory.
class BaselineDecoder {
 public:
  BaselineDecoder();
  BaselineDecoder(BaselineDecoder&&) noexcept;
  BaselineDecoder& operator=(BaselineDecoder&&) noexcept;
  ~BaselineDecoder();

  /// Nothing for another kind of JPEG, or for damage that could show in `region`: what such a file
  /// looks like is libjpeg-turbo's to say.
  std::optional<ImageView> decode(Bytes file, const JpegHeader& header, Rect region,
                                  ImageBuffer& buffer);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace pinfeed::detail
