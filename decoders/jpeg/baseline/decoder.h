#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "decoders/jpeg/header.h"
#include "decoders/jpeg/scan/indexed_scan.h"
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

  /// decode(), in a pass over the whole scan that also makes its seek index. It declines damage
  /// anywhere in the file, and a scan that is not worth indexing.
  std::optional<ImageView> decode_and_index(Bytes file, const JpegHeader& header, Rect region,
                                            ImageBuffer& buffer, IndexedBody& made);

  /// decode(), from the bytes of an IndexedBody. It reads only the runs that touch `region`.
  std::optional<ImageView> decode_indexed(Bytes body, const IndexedScan& scan, Rect region,
                                          ImageBuffer& buffer);

  struct State;

 private:
  /// False for a JPEG that it does not take.
  bool prepare(const JpegHeader& header, Rect region);
  /// The pixels, once the blocks have been read.
  std::optional<ImageView> finish(bool sound, Rect region, ImageBuffer& buffer);

  std::unique_ptr<State> state_;
};

}  // namespace pinfeed::detail
