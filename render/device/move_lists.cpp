#include "render/device/move_lists.h"

#include <algorithm>

namespace pinfeed::detail {

MoveLists::MoveLists(std::vector<Move> moves, Direction direction, ListWriter& writer)
    : direction_(direction) {
  std::erase_if(moves, [](const Move& move) { return move.bytes == 0; });
  std::ranges::sort(moves, {}, &Move::memory);
  for (std::size_t i = 0; i < moves.size(); ++i) {
    const Move& move = moves[i];
    for (std::size_t done = 0; done < move.bytes; done += Mover::kPieceBytes) {
      std::size_t from = (move.offset + done) / Mover::kUnitBytes;
      std::size_t to = (move.in_scratch + done) / Mover::kUnitBytes;
      if (direction == Direction::from_scratch) std::swap(from, to);
      // A Mover::Piece takes the room of two assignments.
      writer.add(from, to);
      writer.add(std::min(move.bytes - done, Mover::kPieceBytes) / Mover::kUnitBytes, 0);
    }
    const bool ends_list = i + 1 == moves.size() || moves[i + 1].memory != move.memory;
    if (ends_list) lists_.emplace_back(move.memory, writer.take());
  }
}

void MoveLists::launch(Mover& mover, const Device& queue, const Memory& slot,
                       Memory& scratch) const {
  for (const auto& [memory, list] : lists_) {
    if (direction_ == Direction::from_scratch) {
      mover.launch(queue, slot, list.offset, list.count / 2, scratch, *memory);
    } else {
      mover.launch(queue, slot, list.offset, list.count / 2, memory != nullptr ? *memory : slot,
                   scratch);
    }
  }
}

}  // namespace pinfeed::detail
