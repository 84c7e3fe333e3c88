#pragma once

#include <cstdint>
#include <cstring>

#include "decoders/jpeg/baseline/tables.h"

namespace pinfeed::detail {

/// Reads blocks from entropy-coded bytes that have no stuffing. It does not watch for their end, so
/// kMcuOverrun readable bytes must follow, and the caller checks is_sound() after each MCU.
class ScanReader {
 public:
  /// Ten blocks of 64 symbols of under four bytes, and what refill() reads ahead.
  static constexpr std::size_t kMcuOverrun = 10 * 64 * 4 + 32;

  ScanReader(const std::uint8_t* bytes, std::size_t size) : next_(bytes), end_(bytes + size) {
    refill();
  }

  /// Whether every code so far was valid, and lay within the bytes.
  bool is_sound() const { return !bad_code_ && (next_ - end_) * 8 <= count_; }

  int read_dc(const HuffmanTables& tables) {
    return value_of(checked(tables.dc[bits_ >> (64 - HuffmanTables::kDcBits)], tables, false));
  }

  /// Writes coefficient k of the zig-zag order to block[places[k]]. A run past the end lands on the
  /// last, as in libjpeg-turbo, so there are 128 places.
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
      Stride stride = tables.strides[ac_index()];
      if (stride.bits == 0) [[unlikely]] {
        const Symbol symbol = checked({}, tables, true);
        stride = {symbol.bits, symbol.advance};
      }
      k += stride.advance;
      refill();
      drop(stride.bits);
    }
    while (k < 63) {
      const Symbol symbol = checked(tables.ac[ac_index()], tables, true);
      k += symbol.advance;
      refill();
      drop(symbol.bits);
    }
  }

 private:
  std::size_t ac_index() const { return bits_ >> (64 - HuffmanTables::kAcBits); }

  Symbol checked(Symbol found, const HuffmanTables& tables, bool is_ac) {
    if (found.bits != 0) [[likely]]
      return found;
    found = tables.search(is_ac, bits_ >> 48);
    bad_code_ |= found.bits == 0;
    return found.bits != 0 ? found : Symbol{0, 64, 0, 0};
  }

  /// Takes the symbol. A value whose first bit is 0 is negative.
  int value_of(Symbol symbol) {
    refill();
    const auto rest = static_cast<std::int64_t>(bits_ << symbol.code_bits);
    drop(symbol.bits);
    const std::int64_t negative = ~rest >> 63;
    const auto size = static_cast<std::uint64_t>(rest ^ negative) >> 1 >> (63 - symbol.value_bits);
    return static_cast<int>((static_cast<std::int64_t>(size) ^ negative) - negative);
  }

  /// Leaves 56 bits or more. A symbol takes at most 31, so the next can be looked up before this is
  /// called again, and need not wait for it.
  void refill() {
    std::uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    bits_ |= __builtin_bswap64(word) >> count_;
    next_ += (63 - count_) >> 3;
    count_ |= 56;
  }

  void drop(int bits) {
    bits_ <<= bits;
    count_ -= bits;
  }

  const std::uint8_t* next_ = nullptr;
  const std::uint8_t* end_ = nullptr;
  std::uint64_t bits_ = 0;  // from the top
  std::ptrdiff_t count_ = 0;
  bool bad_code_ = false;
};

}  // namespace pinfeed::detail
