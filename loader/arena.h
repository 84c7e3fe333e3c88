#pragma once

#include <cstddef>
#include <mutex>
#include <optional>

#include "decoders/jpeg/device/scan_packer.h"
#include "loader/recipe.h"

namespace pinfeed::detail {

/// The sizes of a ring slot and of a batch's scratch. They are fixed when the loader is made.
struct Budget {
  /// Throws std::invalid_argument if a batch's pixels cannot fit a slot.
  explicit Budget(const Recipe& recipe);

  /// The room that one view's pixels take in a slot.
  static std::size_t pixel_bytes(Size size);

  std::size_t views;
  std::size_t sample_pixel_bytes = 0;  ///< all views together; 0 if no pixels go through the ring
  std::size_t slot_bytes = 0;
  std::size_t status_bytes = 0;  ///< at the start of scratch
  std::size_t scratch_bytes = 0;
  std::size_t stage_bytes = 0;  ///< where effects run; 0 if no view is staged
};

/// Shares out one slot and its scratch among a batch's samples. It always keeps pixel room for
/// those that are not placed yet, so the host can take any sample. Safe on any thread.
class Arena {
 public:
  Arena(const Budget& budget, std::size_t samples);

  /// Nothing if it does not fit. The sample keeps its pixel room until scan_written().
  std::optional<Place> place_scan(Room room);
  void scan_written();
  /// The offset of room for all of a sample's views.
  std::size_t place_pixels();
  /// Where the work lists go, once every sample is written.
  std::size_t end();

 private:
  const Budget& budget_;
  std::mutex mutex_;
  std::size_t slot_used_ = 0;  // under mutex_, as are the next two
  std::size_t slot_promised_;  // to pixels and to work lists
  std::size_t scratch_used_;
};

}  // namespace pinfeed::detail
