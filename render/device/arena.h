#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "decoders/work_list.h"

namespace pinfeed::detail {

/// Shares out one slot and its scratch among a batch's rows. Safe on any thread. It takes no lock,
/// because every row of every thread comes here.
class Arena {
 public:
  /// `taken` is in use from the start. A slot is under 4 GiB.
  Arena(std::size_t slot_bytes, std::size_t scratch_bytes, Room taken)
      : slot_bytes_(slot_bytes),
        scratch_bytes_(scratch_bytes),
        in_slot_(SlotUse{}.plus(taken)),
        in_scratch_(taken.scratch_bytes) {}

  /// Reserves `room`. Returns nothing if it does not fit, or would leave less than `keep_free`
  /// bytes of the slot.
  std::optional<Place> place(Room room, std::size_t keep_free = 0) {
    const auto fits = [&](SlotUse used) {
      const std::size_t lists = (used.assignments + room.assignments) * sizeof(kernel::Assignment);
      return used.bytes + room.slot_bytes + lists + keep_free <= slot_bytes_;
    };
    SlotUse slot = in_slot_;
    std::size_t scratch = in_scratch_;
    do {
      if (!fits(slot) || scratch + room.scratch_bytes > scratch_bytes_) return {};
    } while (!in_scratch_.compare_exchange_weak(scratch, scratch + room.scratch_bytes));
    // If another thread has just taken the last of the slot, the scratch taken above stays unused.
    do {
      if (!fits(slot)) return {};
    } while (!in_slot_.compare_exchange_weak(slot, slot.plus(room)));
    return Place{slot.bytes, scratch};
  }

  /// Where the work lists go, once every row is written.
  std::size_t end() const { return in_slot_.load().bytes; }

 private:
  struct alignas(8) SlotUse {
    std::uint32_t bytes;
    std::uint32_t assignments;

    SlotUse plus(Room room) const {
      return {static_cast<std::uint32_t>(bytes + room.slot_bytes),
              static_cast<std::uint32_t>(assignments + room.assignments)};
    }
  };

  std::size_t slot_bytes_;
  std::size_t scratch_bytes_;
  alignas(64) std::atomic<SlotUse> in_slot_;
  std::atomic<std::size_t> in_scratch_;
};

}  // namespace pinfeed::detail
