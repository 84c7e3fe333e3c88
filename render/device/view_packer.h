#pragma once

#include <optional>

#include "decoders/jpeg/device/scan_packer.h"
#include "decoders/orientation.h"
#include "render/taps.h"

namespace pinfeed::detail {

namespace kernel {
#include "render/device/resize_layout.h"
}

/// What the work list needs to know of a packed view.
struct PackedView {
  std::size_t offset = 0;
  std::size_t tiles = 0;
  std::optional<std::size_t> program{};  ///< the offset of its ViewProgram, if the view is staged
};

/// Writes one view's plan into a slot, for resize.cl.
class ViewPacker {
 public:
  /// Nothing if the steps are more than crops, flips and one resize, or if a single output reads
  /// more pixels than a work-group holds.
  static std::optional<ViewPacker> make(std::span<const Step> steps, Orientation orientation,
                                        Size upright);

  /// The part of the stored image that it reads.
  Rect footprint() const { return {x_.begin(), y_.begin(), x_.length(), y_.length()}; }
  Room room() const;
  /// `image` is the offset of the sample's ScanImage.
  PackedView pack(std::span<std::byte> slot, std::size_t offset, std::size_t image) const;

 private:
  ViewPacker(const Axis& x, const Axis& y, bool x_first, bool transposed)
      : x_(x), y_(y), x_first_(x_first), transposed_(transposed) {}
  bool choose_tile();
  std::size_t tiles() const;

  Taps x_, y_;  // in the stored image's axes
  bool x_first_;
  bool transposed_;
  Size tile_;
};

}  // namespace pinfeed::detail
