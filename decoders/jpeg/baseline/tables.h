#pragma once

#include <array>
#include <cstdint>

#include "decoders/jpeg/scan/bit_reader.h"
#include "decoders/jpeg/scan/description.h"

namespace pinfeed::detail {

/// Several AC symbols, taken as one.
struct alignas(2) Stride {
  std::uint8_t bits;
  std::uint8_t advance;
};

/// Look-up tables for a DC and an AC code, by the next few bits.
struct HuffmanTables {
  static constexpr int kDcBits = 8;
  static constexpr int kAcBits = 11;
  /// The symbols of a Stride before its last advance by no more than this.
  static constexpr int kMostBeforeLast = 12;

  /// `pair` is the two codes, and outlives the tables' use.
  void build(const kernel::HuffmanCode* pair);
  /// For a code that is too long for the tables. `bits` is 0 if there is no such code.
  Symbol search(bool is_ac, unsigned next16) const;

  const kernel::HuffmanCode* codes = nullptr;
  std::array<Symbol, 1 << kDcBits> dc;
  std::array<Symbol, 1 << kAcBits> ac;
  std::array<Stride, 1 << kAcBits> strides;
};

}  // namespace pinfeed::detail
