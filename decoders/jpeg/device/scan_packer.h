#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "decoders/jpeg/header.h"
#include "decoders/jpeg/scan/description.h"
#include "decoders/moves.h"
#include "decoders/work_list.h"

namespace pinfeed::detail {

/// What the work lists need to know of a packed scan.
struct PackedScan {
  std::size_t image = 0;      ///< the offset of its ScanImage
  std::size_t stretches = 0;  ///< 0 for a scan from the cache
  bool is_stuffed = false;
  bool slow_to_sync = false;
  std::size_t runs_to_read = 0;         ///< work-items of seek_blocks
  std::size_t points_to_make = 0;       ///< work-items of make_seek_points
  std::array<std::size_t, 3> blocks{};  ///< in each component's window
  Gather gather{};
  Move to_cache{};
  /// If kernels cannot reach the cache, `to_cache` is a read to this address instead.
  void* to_cache_on_host = nullptr;
};

/// The smallest work-group that the Huffman kernels accept.
constexpr std::size_t kMinTile = 32;

/// Writes a baseline JPEG into a slot for the device: its tables, and where to find its scan.
///
/// A usual scan stays as the file has it, and is not even copied if it was read into the slot. A
/// scan with restart markers, or with no end marker as its last bytes, is unstuffed here. For a
/// scan from the cache, the device fetches only the rows that are needed.
class ScanPacker {
 public:
  explicit ScanPacker(std::span<std::byte> slot) : slot_(slot) {}

  /// Prepares to decode `region` of the stored image, and returns the room that this takes, or
  /// nothing if the device cannot decode the file. With a `keeper`, it tries to have the device
  /// leave the scan in the cache too.
  std::optional<Room> measure(Bytes file, const JpegHeader& header, Rect region,
                              ScanKeeper* keeper);
  std::optional<Room> measure(const KeptImage& kept, const JpegHeader& header, Rect region);

  /// Packs the scan just measured. Returns nothing if the scan is truncated or its markers are out
  /// of order, and the host then decodes the file.
  std::optional<PackedScan> pack(Place place, std::size_t sample);

  /// Where the kernels will leave the planes of the scan just packed.
  kernel::DeviceImage planes() const;

 private:
  void reserve_in_cache(const JpegHeader& header, ScanKeeper& keeper);
  void choose_parts(const KeptImage& kept);
  /// Gives everything its offset from `place` on, and returns the room that it all takes.
  Room lay_out(Place place);
  /// Unstuffs the scan into the slot, and lists its stretches. Returns how many granules it wrote,
  /// or nothing if a marker is wrong.
  std::optional<std::size_t> copy_segments();
  std::size_t data_bytes() const;

  std::span<std::byte> slot_;
  kernel::ScanImage image_;  // measure() clears it
  Size size_;

  // For a file.
  Bytes coded_;  // from the scan's start to the end of the file
  bool stays_stuffed_ = false;
  std::size_t most_stretches_ = 0;
  std::size_t copy_ = 0;  // the offset in the slot of the scan's copy, if it needs one
  std::optional<KeptBody> in_cache_;

  // For a scan from the cache.
  std::optional<BodyParts> parts_;
  std::size_t points_in_parts_ = 0;
  std::size_t data_in_parts_ = 0;
};

}  // namespace pinfeed::detail
