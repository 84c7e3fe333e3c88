#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "decoders/jpeg/device/work_list.h"
#include "decoders/jpeg/header.h"

namespace pinfeed::detail {

/// What a payload takes.
struct Room {
  std::size_t slot_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::size_t assignments = 0;  ///< at most, in all work lists
};

/// Where it was given room.
struct Place {
  std::size_t slot = 0;
  std::size_t scratch = 0;
};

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

 private:
  std::size_t lay_out(Place place);
  bool copy_segments(std::span<std::byte> slot);

  kernel::ScanImage image_{};
  Bytes coded_;  // from the scan's start to the end of the file
  std::size_t segments_ = 0;
  std::size_t most_granules_ = 0;
  std::size_t most_stretches_ = 0;
  std::size_t slot_end_ = 0;
};

}  // namespace pinfeed::detail
