// Copies that kernels make between a batch's scratch and other memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>
#include <span>

#include "core/arithmetic.h"
#include "decoders/kept/kept_image.h"
#include "decoders/work_list.h"
#include "device/kernels/mover.h"

namespace pinfeed::detail {

/// One copy between `memory` and scratch. Its offsets and its size are multiples of
/// Mover::kUnitBytes.
struct Move {
  Memory* memory = nullptr;  ///< null for the slot
  std::size_t offset = 0;
  std::size_t in_scratch = 0;
  std::size_t bytes = 0;  ///< 0 if there is nothing to move

  /// The room that a move of `bytes` bytes takes in a work list.
  static std::size_t assignments(std::size_t bytes) {
    return divide_up(bytes, Mover::kPieceBytes) * sizeof(Mover::Piece) / sizeof(kernel::Assignment);
  }
};

/// What one row brings to scratch before it is decoded.
using Gather = std::array<Move, 3>;

/// Where `bytes` lie in the slot, if they do.
inline std::optional<std::size_t> offset_in(std::span<const std::byte> slot, const void* bytes) {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(bytes) - reinterpret_cast<std::uintptr_t>(slot.data());
  return offset < slot.size() ? std::optional(offset) : std::nullopt;
}

/// The parts of a kept image's body that one row needs. They come to lie one after another in
/// scratch. The host copies them, into the slot, only if kernels cannot reach the body.
class BodyParts {
 public:
  BodyParts(const KeptBody& body, std::span<std::byte> slot)
      : body_(body), slot_(slot), in_slot_(offset_in(slot, body.host)) {}

  /// Adds `bytes` bytes of the body, from offset `from`. Returns their offset from the start of the
  /// first part.
  std::size_t add(std::size_t from, std::size_t bytes) {
    parts_.at(count_++) = {nullptr, from, bytes_, bytes};
    assignments_ += Move::assignments(bytes);
    return std::exchange(bytes_, bytes_ + bytes);
  }

  Room room() const {
    const std::size_t bytes = round_up<std::size_t>(bytes_, 128);
    return {is_in_reach() ? 0 : bytes, bytes, assignments_};
  }

  Gather pack(Place place) const {
    Gather gather = parts_;
    for (Move& move : std::span(gather).first(count_)) {
      if (is_in_reach()) {
        move.memory = body_.memory;
        move.offset += in_slot_.value_or(body_.offset);
      } else {
        const std::size_t copy = place.slot + move.in_scratch;
        std::memcpy(&slot_[copy], body_.host + std::exchange(move.offset, copy), move.bytes);
      }
      move.in_scratch += place.scratch;
    }
    return gather;
  }

 private:
  bool is_in_reach() const { return body_.memory != nullptr || in_slot_; }

  const KeptBody& body_;
  std::span<std::byte> slot_;
  std::optional<std::size_t> in_slot_;
  Gather parts_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::size_t assignments_ = 0;
};

}  // namespace pinfeed::detail
