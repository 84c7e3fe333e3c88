#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "decoders/jpeg/header.h"
#include "decoders/jpeg/scan/indexed_scan.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

/// Decodes baseline JPEGs of one scan on the host, to the same pixels as libjpeg-turbo. It is
/// faster than that library, mostly because it skips blocks outside the region several symbols at a
/// time. It holds one thread's working memory.
class BaselineDecoder {
 public:
  BaselineDecoder();
  BaselineDecoder(BaselineDecoder&&) noexcept;
  BaselineDecoder& operator=(BaselineDecoder&&) noexcept;
  ~BaselineDecoder();

  /// Decodes `region` of the stored image. Returns nothing for another kind of JPEG, or for damage
  /// that could show in `region`. The caller leaves such a file to libjpeg-turbo.
  std::optional<ImageView> decode(Bytes file, const JpegHeader& header, Rect region,
                                  ImageBuffer& buffer);

  /// Like decode(), but reads the whole scan, and writes it to `made` with a seek index. Returns
  /// nothing for damage anywhere in the file, and for a scan that is not worth indexing.
  std::optional<ImageView> decode_and_index(Bytes file, const JpegHeader& header, Rect region,
                                            ImageBuffer& buffer, IndexedBody& made);

  /// Like decode(), but from the bytes of an IndexedBody. It reads only the runs that touch
  /// `region`.
  std::optional<ImageView> decode_indexed(Bytes body, const IndexedScan& scan, Rect region,
                                          ImageBuffer& buffer);

  struct State;

 private:
  /// Builds the tables and lays out the planes. Returns false for another kind of JPEG.
  bool prepare(const JpegHeader& header, Rect region);
  /// Converts the planes to pixels, or returns nothing if the scan was not `sound`.
  std::optional<ImageView> finish(bool sound, Rect region, ImageBuffer& buffer);

  std::unique_ptr<State> state_;
};

}  // namespace pinfeed::detail
