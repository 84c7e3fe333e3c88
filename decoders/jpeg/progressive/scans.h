// The four kinds of scan in a progressive JPEG (ITU-T T.81, annex G): the first bits of the DC
// coefficients, the first bits of a band of AC coefficients, and one more bit of either.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "decoders/jpeg/progressive/code_table.h"

namespace pinfeed::detail {

/// What the scans so far have said of one component.
struct Coefficients {
  /// In zig-zag order. An AC coefficient holds a value only if its bit in `nonzero` is set.
  using Block = std::array<std::int16_t, 64>;

  const kernel::ScanComponent* window = nullptr;
  unsigned blocks_across = 0;  ///< in the whole component, not only its window
  /// For each block down to the window's last row, a bit for each AC coefficient. That is all that
  /// later scans need of a block in order to pass over it.
  std::vector<std::uint64_t> nonzero;
  std::vector<Block> blocks;  ///< the window's blocks, row by row

  /// The component's block (x, y), or null if that is outside the window.
  Block* block_at(unsigned x, unsigned y) {
    const unsigned column = x - window->left;
    const unsigned row = y - window->top;
    if (column >= window->across || row >= window->down) return nullptr;
    return &blocks[std::size_t{row} * window->across + column];
  }
};

struct ProgressiveScan {
  struct Member {
    Coefficients* coefficients = nullptr;
    unsigned across = 1, down = 1;  ///< its blocks in an MCU
    CodeTable table;
  };

  std::array<Member, 3> members;
  std::size_t member_count = 0;
  unsigned mcus_across = 0;
  int first = 0, last = 0;  ///< its band, in zig-zag order
  bool refines = false;
  int shift = 0;  ///< the lowest bit of each coefficient that the scan gives
};

/// How many readable bytes must follow a segment: one MCU's worth, and what is read ahead.
constexpr std::size_t kScanOverrun = 512;

/// Reads the MCUs from `first` up to `end`, which are one restart segment or its start. `segment`
/// has no stuffing. Returns false if the segment is damaged.
bool read_progressive_segment(const ProgressiveScan& scan, Bytes segment, unsigned first,
                              unsigned end);

}  // namespace pinfeed::detail
