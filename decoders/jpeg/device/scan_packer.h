#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "decoders/jpeg/header.h"
#include "decoders/jpeg/scan/description.h"
#include "decoders/work_list.h"

namespace pinfeed::detail {

/// What the work lists need to know of a packed scan.
struct PackedScan {
  std::size_t image = 0;  ///< the offset of its ScanImage
  std::size_t stretches = 0;
  std::array<std::size_t, 3> blocks{};  ///< in each component's window
  bool slow_to_settle = false;
};

/// The smallest work-group that the Huffman kernels accept.
constexpr std::size_t kMinTile = 32;

/// Writes a JPEG into a slot for the device: its tables, and its entropy-coded bytes without
/// stuffing or markers.
class ScanPacker {
 public:
  /// Prepares to decode `region` of the stored image. Nothing if the device cannot decode the file.
  std::optional<Room> measure(Bytes file, const JpegHeader& header, Rect region);
  /// Packs the file just measured. Nothing if its markers are out of order or it is truncated, both
  /// of which are for the host to judge.
  std::optional<PackedScan> pack(std::span<std::byte> slot, Place place, std::size_t sample);
  /// Where the kernels will leave the planes of the file just packed.
  kernel::DeviceImage planes() const;

 private:
  std::size_t lay_out(Place place);
  bool copy_segments(std::span<std::byte> slot);

  kernel::ScanImage image_;  // measure() clears it
  Size size_;
  Bytes coded_;  // from the scan's start to the end of the file
  std::size_t segments_ = 0;
  std::size_t most_granules_ = 0;
  std::size_t most_stretches_ = 0;
  std::size_t slot_end_ = 0;
};

}  // namespace pinfeed::detail
