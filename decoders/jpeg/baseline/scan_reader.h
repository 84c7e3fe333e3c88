#pragma once

#include <cstdint>

#include "decoders/jpeg/baseline/tables.h"

namespace pinfeed::detail {

/// Reads blocks from entropy-coded bytes that have no stuffing. It does not watch for their end, so
/// kMcuOverrun readable bytes must follow, and the caller checks is_sound() after each MCU.
class ScanReader : private BitReader {
 public:
  /// The longest MCU is ten blocks of 64 symbols, each of under four bytes. The rest is for reading
  /// ahead.
  static constexpr std::size_t kMcuOverrun = 10 * 64 * 4 + 32;

  using BitReader::BitReader;
  using BitReader::bits_since;
  using BitReader::take;

  /// Whether every code so far was valid, and lay within the bytes.
  bool is_sound() const { return !bad_code_ && is_within(); }

  int read_dc(const HuffmanTables& tables) {
    return value_of(checked(tables.dc[peek() >> (64 - HuffmanTables::kDcBits)], tables, false));
  }

  /// Writes coefficient k of the zig-zag order to block[places[k]]. A run of zeros past the block's
  /// end lands on the last coefficient, as in libjpeg-turbo, so `places` has 128 entries.
  void read_ac(const HuffmanTables& tables, const std::uint16_t* places, int* block) {
    for (unsigned k = 0; k < 63;) {
      const Symbol symbol = checked(tables.ac[ac_index()], tables, true);
      k += symbol.advance;
      block[places[k]] = value_of(symbol);
    }
  }

  void skip_ac(const HuffmanTables& tables) {
    unsigned k = 0;
    while (k < 63 - HuffmanTables::kMostBeforeLast) {
      Skip skip = tables.skips[ac_index()];
      if (skip.bits == 0) [[unlikely]] {
        const Symbol symbol = checked({}, tables, true);
        skip = {symbol.bits, symbol.advance};
      }
      k += skip.advance;
      take(skip.bits);
    }
    while (k < 63) {
      const Symbol symbol = checked(tables.ac[ac_index()], tables, true);
      k += symbol.advance;
      take(symbol.bits);
    }
  }

 private:
  std::size_t ac_index() const { return peek() >> (64 - HuffmanTables::kAcBits); }

  Symbol checked(Symbol found, const HuffmanTables& tables, bool is_ac) {
    if (found.bits != 0) [[likely]]
      return found;
    found = tables.search(is_ac, peek() >> 48);
    bad_code_ |= found.bits == 0;
    return found.bits != 0 ? found : Symbol{0, 64, 0, 0};
  }

  bool bad_code_ = false;
};

}  // namespace pinfeed::detail
