#pragma once

#include <span>

#include "decoders/jpeg/device/scan_packer.h"
#include "device/kernels/kernel.h"
#include "device/stage.h"

namespace pinfeed::detail {

/// The work lists of one batch's decoding kernels.
struct DecodeLists {
  WorkList images;
  WorkList files;  ///< the images that are not from the cache
  WorkList stuffed_tiles;
  WorkList tiles;
  WorkList runs_to_read;
  WorkList points_to_make;
  WorkList chunks;
};

/// The kernels that turn packed scans into planes, in scratch. One thread launches at a time.
class DeviceDecoder {
 public:
  /// Tuning takes its buffers from `pool`.
  DeviceDecoder(const Device& device, Tuning tuning, BufferPool& pool);

  /// Whether the device has the local memory and the work-group size that the kernels need.
  static bool fits(const Device& device);
  /// Scratch begins with a status for each sample.
  static std::size_t status_bytes(std::size_t samples) {
    return samples * sizeof(kernel::ScanStatus);
  }
  /// Whether a sample that was decoded here must be decoded again on the host.
  static bool is_flagged(const std::byte* statuses, std::size_t sample);

  /// Appends the kernels' work lists to the slot. It is safe on any thread.
  DecodeLists write_lists(std::span<const PackedScan* const> scans, ListWriter& writer) const;
  void launch(const Device& queue, const Memory& slot, Memory& scratch, const DecodeLists& lists,
              const StageEnded& stage_ended);

 private:
  std::shared_ptr<const BuiltProgram> program_;
  std::size_t tile_;  // the group size of the kernels that take tiles
  Kernel find_stuffing_, unstuff_, make_lookups_, mark_blocks_, correct_marks_, index_blocks_,
      join_tiles_, seek_blocks_, make_seek_points_, decode_blocks_;
};

}  // namespace pinfeed::detail
