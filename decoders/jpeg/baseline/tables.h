#pragma once

#include <array>
#include <cstdint>

#include "decoders/jpeg/scan/bit_reader.h"
#include "decoders/jpeg/scan/description.h"

namespace pinfeed::detail {

/// Several AC symbols that are skipped in one look-up: their total length in bits, and how far they
/// advance in zig-zag order.
struct alignas(2) Skip {
  std::uint8_t bits;
  std::uint8_t advance;
};

/// Look-up tables for a DC and an AC Huffman code, indexed by the scan's next few bits.
struct HuffmanTables {
  static constexpr int kDcBits = 8;
  static constexpr int kAcBits = 11;
  /// All but the last symbol of a Skip together advance by no more than this.
  static constexpr int kMostBeforeLast = 12;

  /// `pair` points to the DC and the AC code, which must outlive the tables' use.
  void build(const kernel::HuffmanCode* pair);
  /// Finds a code that is too long for the tables. The result's `bits` is 0 if there is no such
  /// code.
  Symbol search(bool is_ac, unsigned next16) const;

  const kernel::HuffmanCode* codes = nullptr;
  std::array<Symbol, 1 << kDcBits> dc;
  std::array<Symbol, 1 << kAcBits> ac;
  std::array<Skip, 1 << kAcBits> skips;
};

}  // namespace pinfeed::detail
