#pragma once

#include <vector>

#include "decoders/moves.h"

namespace pinfeed::detail {

/// A batch's moves in one direction, as a work list for each buffer at their other end.
class MoveLists {
 public:
  enum class Direction { to_scratch, from_scratch };

  MoveLists() = default;
  MoveLists(std::vector<Move> moves, Direction direction, ListWriter& writer);

  bool empty() const { return lists_.empty(); }
  void launch(Mover& mover, const Device& queue, const Memory& slot, Memory& scratch) const;

 private:
  Direction direction_ = Direction::to_scratch;
  std::vector<std::pair<Memory*, WorkList>> lists_;
};

}  // namespace pinfeed::detail
