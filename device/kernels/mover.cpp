#include "device/kernels/mover.h"

#include <algorithm>

namespace pinfeed::detail {
namespace {

constexpr const char* kMoveSource =
#include "move.inc"
    ;

}  // namespace

Mover::Mover(const Device& device)
    : kernel_(build_program(device, kMoveSource), "move_ranges", 256) {}

void Mover::launch(const Device& queue, const Memory& slot, std::size_t list, std::size_t count,
                   const Memory& from, Memory& to) {
  // So many work-groups fill the bus. More would only wait for it, in the model's way.
  constexpr std::size_t kGroupsForTheBus = 64;
  const bool crosses_bus = from.kind() == MemoryKind::borrowed || to.kind() == MemoryKind::borrowed;
  const std::size_t groups =
      std::clamp<std::size_t>(count, 1, crosses_bus ? kGroupsForTheBus : SIZE_MAX);
  kernel_.launch(queue, Work::groups(groups), slot, from, Written{to}, list, count, groups);
}

}  // namespace pinfeed::detail
