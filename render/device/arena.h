#pragma once

#include <mutex>
#include <optional>

#include "decoders/work_list.h"

namespace pinfeed::detail {

/// Shares out one slot and its scratch among a batch's rows. Safe on any thread.
class Arena {
 public:
  /// `taken` is in use from the start.
  Arena(std::size_t slot_bytes, std::size_t scratch_bytes, Room taken)
      : slot_bytes_(slot_bytes), scratch_bytes_(scratch_bytes), used_(taken) {}

  /// Nothing if it does not fit, or would leave less than `keep_free` bytes of the slot.
  std::optional<Place> place(Room room, std::size_t keep_free = 0) {
    const std::lock_guard lock(mutex_);
    const Room used{used_.slot_bytes + room.slot_bytes, used_.scratch_bytes + room.scratch_bytes,
                    used_.assignments + room.assignments};
    const std::size_t lists = used.assignments * sizeof(kernel::Assignment);
    if (used.slot_bytes + lists + keep_free > slot_bytes_ || used.scratch_bytes > scratch_bytes_) {
      return std::nullopt;
    }
    const Room before = std::exchange(used_, used);
    return Place{before.slot_bytes, before.scratch_bytes};
  }

  /// Where the work lists go, once every row is written.
  std::size_t end() {
    const std::lock_guard lock(mutex_);
    return used_.slot_bytes;
  }

 private:
  std::size_t slot_bytes_;
  std::size_t scratch_bytes_;
  std::mutex mutex_;
  Room used_;  // under mutex_
};

}  // namespace pinfeed::detail
