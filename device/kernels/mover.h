#pragma once

#include <cstddef>
#include <cstdint>

#include "device/kernels/kernel.h"

namespace pinfeed::detail {

/// Makes many small copies between two buffers in one launch, which costs the host far less than a
/// command for each. One thread uses it at a time.
class Mover {
 public:
  /// Offsets and lengths count in these.
  static constexpr std::size_t kUnitBytes = 16;
  /// A longer copy should be split, so that several work-groups share it.
  static constexpr std::size_t kPieceBytes = 32 << 10;

  struct Piece {
    std::uint32_t from, to, length;
    std::uint32_t unused = 0;
  };

  explicit Mover(const Device& device);

  /// The `count` Pieces lie in `slot`, from byte `list` on.
  void launch(const Device& queue, const Memory& slot, std::size_t list, std::size_t count,
              const Memory& from, Memory& to);

 private:
  Kernel kernel_;
};

}  // namespace pinfeed::detail
