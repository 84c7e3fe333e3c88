#include "decoders/jpeg/progressive/code_table.h"

#include <algorithm>

namespace pinfeed::detail {

bool CodeTable::build(Bytes table, bool is_ac, int most_value_bits) {
  if (!describe_code(table, is_ac, code_)) return false;
  is_ac_ = is_ac;
  most_value_bits_ = most_value_bits;
  std::size_t at = 0;
  for (int length = 1; length <= kIndexBits; ++length) {
    const std::size_t copies = std::size_t{1} << (kIndexBits - length);
    for (; at < code_.limit[length - 1] >> (16 - kIndexBits); at += copies) {
      std::fill_n(&symbols_[at], copies, symbol_at(at << (16 - kIndexBits), length));
    }
  }
  std::ranges::fill(std::span(symbols_).subspan(at), Symbol{});
  return true;
}

Symbol CodeTable::symbol_at(unsigned next16, int length) const {
  const int symbol =
      code_.symbols[static_cast<int>(next16 >> (16 - length)) + code_.offset[length - 1]];
  const int size = symbol & 15;
  const int run = symbol >> 4;
  const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
  if (size > most_value_bits_) return {byte(length), kInvalid, byte(length), 0};
  if (is_ac_ && size == 0 && run != 15)
    return {byte(length + run), kEndsBand, byte(length), byte(run)};
  return {byte(length + size), byte(run), byte(length), byte(size)};
}

Symbol CodeTable::search(unsigned next16) const {
  for (int length = kIndexBits + 1; length <= 16; ++length) {
    if (next16 < code_.limit[length - 1]) return symbol_at(next16, length);
  }
  return {16, kInvalid, 16, 0};
}

}  // namespace pinfeed::detail
