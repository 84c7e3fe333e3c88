#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "decoders/bytes.h"
#include "decoders/orientation.h"
#include "pinfeed/image.h"
#include "pinfeed/sample.h"

namespace pinfeed::detail {

class ValueReader;
struct ValueGrid;
enum class ValueUse;

/// A mask's class numbers, which someone else owns.
struct MaskView {
  const std::uint8_t* data = nullptr;
  Size size;
  std::ptrdiff_t stride = 0;  ///< bytes from one row to the next
  /// 1 for uint8, 2 for uint16 and 4 for int32, in the machine's byte order.
  int value_bytes = 1;
};

/// One thread's working memory for decoding values.
class ValueBuffers {
 public:
  ValueBuffers();
  ValueBuffers(ValueBuffers&&) noexcept;
  ValueBuffers& operator=(ValueBuffers&&) noexcept;
  ~ValueBuffers();

 private:
  friend class ValueImage;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// An image that is read for the numbers that it stores, and not for their colours: a mask, or
/// planes. It borrows the bytes and the options. Failures are SampleError.
class ValueImage {
 public:
  ValueImage(Bytes bytes, const DecodeOptions& options, std::optional<RawImage> raw = {});

  /// The image's size after its EXIF orientation.
  Size size() const;
  int bands() const;

  /// A region of the upright image, which lasts until `buffers` are used again, and may point
  /// into the image's bytes. An image with colours, or with values that are no 32-bit integers, is
  /// refused.
  MaskView decode_mask(Rect region, ValueBuffers& buffers) const;
  /// Writes a region of the upright image to `planes`, one dense band after another.
  void decode_planes(Rect region, ValueBuffers& buffers, float* planes) const;

 private:
  ValueGrid read_upright(Rect region, ValueUse use, ValueBuffers& buffers) const;

  std::shared_ptr<const ValueReader> reader_;
  Orientation orientation_;
};

}  // namespace pinfeed::detail
