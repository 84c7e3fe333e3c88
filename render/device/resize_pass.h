#pragma once

#include <optional>

#include "decoders/orientation.h"
#include "render/device/layout.h"
#include "render/taps.h"

namespace pinfeed::detail {

/// A Resample step as resize.cl runs it: in the axes of the stored image, and cut into tiles.
class ResizePass {
 public:
  /// Returns nothing if a single output reads more pixels than a work-group holds.
  static std::optional<ResizePass> make(const Resample& step, Size input, Orientation orientation);

  /// The part of the stored image that it reads.
  Rect footprint() const { return {x_.begin(), y_.begin(), x_.length(), y_.length()}; }
  std::size_t tiles() const;
  std::size_t table_bytes() const {
    return (x_.table_size() + y_.table_size()) * sizeof(std::int32_t);
  }
  /// Writes its tables, and its part of `pass`.
  void pack(SlotWriter& writer, kernel::Pass& pass) const;

 private:
  ResizePass(const Axis& x, const Axis& y, bool x_first, bool transposed)
      : x_(x), y_(y), x_first_(x_first), transposed_(transposed) {}
  bool choose_tile();

  Taps x_, y_;
  bool x_first_;
  bool transposed_;
  Size tile_;
};

}  // namespace pinfeed::detail
