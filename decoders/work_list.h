#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "core/host_prelude.h"

namespace pinfeed::detail {

namespace kernel {
#include "decoders/slot_layout.h"
}

/// The room that one row's data takes.
struct Room {
  std::size_t slot_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::size_t assignments = 0;  ///< an upper bound, over all work lists
};

/// The offsets at which one row's data was given room.
struct Place {
  std::size_t slot = 0;
  std::size_t scratch = 0;
};

inline Room operator+(Room a, Room b) {
  return {a.slot_bytes + b.slot_bytes, a.scratch_bytes + b.scratch_bytes,
          a.assignments + b.assignments};
}

/// A launch's assignments, in the slot.
struct WorkList {
  std::size_t offset = 0;
  std::size_t count = 0;
};

/// Appends work lists to a slot, in room that was set aside for them.
class ListWriter {
 public:
  ListWriter(std::span<std::byte> slot, std::size_t offset) : slot_(slot), open_{offset, 0} {}

  void add(std::size_t subject, std::size_t part) {
    reinterpret_cast<kernel::Assignment*>(&slot_[open_.offset])[open_.count++] = {
        static_cast<std::uint32_t>(subject), static_cast<std::uint32_t>(part)};
  }
  /// Returns what was added since the last call.
  WorkList take() { return std::exchange(open_, {end(), 0}); }
  std::size_t end() const { return open_.offset + open_.count * sizeof(kernel::Assignment); }

 private:
  std::span<std::byte> slot_;
  WorkList open_;
};

}  // namespace pinfeed::detail
