#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace pinfeed::detail {

/// A Huffman symbol, as a look-up table holds it. `bits` is 0 if the code is not in the table.
struct alignas(4) Symbol {
  std::uint8_t bits;     ///< the length of its code and its value together
  std::uint8_t advance;  ///< in zig-zag order; 64 ends the block
  std::uint8_t code_bits;
  std::uint8_t value_bits;
};

/// Reads entropy-coded bytes that have no stuffing. It does not watch for their end, so readable
/// bytes must follow them, and the caller checks is_within() now and then.
class BitReader {
 public:
  BitReader(const std::uint8_t* bytes, std::size_t size) : next_(bytes), end_(bytes + size) {
    refill();
  }

  /// How many bits it has taken since `start`, which is at or before its first byte.
  std::size_t bits_since(const std::uint8_t* start) const { return (next_ - start) * 8 - count_; }

  bool is_within() const { return (next_ - end_) * 8 <= count_; }
  /// The next bits, from the top. At least 24 are there after any of the calls below.
  std::uint64_t peek() const { return bits_; }

  /// Takes up to 32 bits, as a number.
  std::uint64_t take(int count) {
    refill();
    const std::uint64_t number = bits_ >> 1 >> (63 - count);
    drop(count);
    return number;
  }

  /// Takes the symbol's bits, and returns its coefficient. A value whose first bit is 0 is
  /// negative.
  int value_of(Symbol symbol) {
    refill();
    const auto rest = static_cast<std::int64_t>(bits_ << symbol.code_bits);
    drop(symbol.bits);
    const std::int64_t negative = ~rest >> 63;
    const auto size = static_cast<std::uint64_t>(rest ^ negative) >> 1 >> (63 - symbol.value_bits);
    return static_cast<int>((static_cast<std::int64_t>(size) ^ negative) - negative);
  }

 private:
  /// Leaves 56 bits or more in the buffer. A caller takes at most 32, so the next symbol can be
  /// looked up without waiting for the next refill.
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
};

}  // namespace pinfeed::detail
