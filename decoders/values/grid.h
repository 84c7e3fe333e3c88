// Numbers as a file lays them out, and the ways from there to masks and planes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "decoders/values/value_image.h"

namespace pinfeed::detail {

struct NumberType {
  /// Each kind's value is NumPy's letter for it.
  enum class Kind : char { whole = 'u', signed_whole = 'i', real = 'f' };

  Kind kind = Kind::whole;
  int bytes = 1;  ///< 1, 2, 4 or 8, and at least 2 if it is real
  bool big_endian = false;

  bool always_fits_int32() const {
    return kind != Kind::real && bytes <= (kind == Kind::whole ? 2 : 4);
  }
};

/// Numbers that someone else owns. They need not be aligned.
struct ValueGrid {
  const std::uint8_t* data = nullptr;
  Size size;
  int bands = 1;
  NumberType type;
  // Bytes to the next column, row and band.
  std::ptrdiff_t across = 0;
  std::ptrdiff_t down = 0;
  std::ptrdiff_t band_step = 0;

  /// Rows of pixels with nothing between them.
  static ValueGrid dense(const std::uint8_t* data, Size size, int bands, NumberType type = {});
  ValueGrid crop(Rect region) const;
  ValueGrid turned_upright(Orientation orientation) const;
};

/// Storage that only grows, so that a thread soon stops allocating.
class ByteBuffer {
 public:
  /// Returns `size` bytes with unspecified contents. What earlier calls returned is no longer
  /// valid.
  std::uint8_t* take(std::size_t size) {
    if (bytes_.size() < size) {
      bytes_.clear();
      bytes_.resize(size);
    }
    return bytes_.data();
  }

 private:
  std::vector<std::uint8_t> bytes_;
};

/// Returns the first band as a mask, with no copy if its layout allows. Throws SampleError for a
/// value that is no int32.
MaskView grid_to_mask(const ValueGrid& grid, ByteBuffer& buffer);
void grid_to_planes(const ValueGrid& grid, float* planes);

}  // namespace pinfeed::detail
