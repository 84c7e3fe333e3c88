#pragma once

#include <array>

#include "decoders/jpeg/scan/bit_reader.h"
#include "decoders/jpeg/scan/description.h"

namespace pinfeed::detail {

/// One Huffman code of a progressive scan, as a look-up table. A symbol's `advance` is the number
/// of zeros before its coefficient, or one of the two values here.
class CodeTable {
 public:
  /// The symbol ends this block's band, and that of as many more blocks as its value bits say.
  static constexpr std::uint8_t kEndsBand = 64;
  /// There is no such code, or its value is too large for the scan.
  static constexpr std::uint8_t kInvalid = 65;

  /// Returns false if the JPEG's table is missing or malformed.
  bool build(Bytes table, bool is_ac, int most_value_bits);

  /// `next` is the scan's next bits, from the top.
  Symbol look_up(std::uint64_t next) const {
    const Symbol found = symbols_[next >> (64 - kIndexBits)];
    if (found.bits != 0) [[likely]]
      return found;
    return search(next >> 48);
  }

 private:
  static constexpr int kIndexBits = 10;

  Symbol symbol_at(unsigned next16, int length) const;
  /// Finds a code that is too long for the table.
  Symbol search(unsigned next16) const;

  kernel::HuffmanCode code_{};
  bool is_ac_ = false;
  int most_value_bits_ = 0;
  std::array<Symbol, 1 << kIndexBits> symbols_{};
};

}  // namespace pinfeed::detail
