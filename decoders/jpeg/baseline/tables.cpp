#include "decoders/jpeg/baseline/tables.h"

#include <algorithm>
#include <span>

namespace pinfeed::detail {
namespace {

Symbol symbol_at(const kernel::HuffmanCode& code, bool is_ac, unsigned next16, int length) {
  const int symbol =
      code.symbols[static_cast<int>(next16 >> (16 - length)) + code.offset[length - 1]];
  const int size = symbol & 15;
  const int run = symbol >> 4;
  const int advance = is_ac && size == 0 && run != 15 ? 64 : run + 1;
  const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
  return {byte(length + size), byte(advance), byte(length), byte(size)};
}

void fill_symbols(const kernel::HuffmanCode& code, bool is_ac, int index_bits,
                  std::span<Symbol> table) {
  std::size_t at = 0;
  for (int length = 1; length <= index_bits; ++length) {
    const std::size_t copies = std::size_t{1} << (index_bits - length);
    for (; at < code.limit[length - 1] >> (16 - index_bits); at += copies) {
      std::fill_n(&table[at], copies, symbol_at(code, is_ac, at << (16 - index_bits), length));
    }
  }
  std::ranges::fill(table.subspan(at), Symbol{});
}

/// Fills the entries of `skips` whose index starts with the symbols of `so_far`. They begin at
/// `first`, and differ in the last `unread` bits of their index.
void fill_skips(HuffmanTables& tables, std::size_t first, int unread, Skip so_far) {
  const std::size_t count = std::size_t{1} << unread;
  std::size_t at = 0;
  while (at < count && so_far.advance <= HuffmanTables::kMostBeforeLast) {
    const Symbol next = tables.ac[at << (HuffmanTables::kAcBits - unread)];
    if (next.bits == 0 || next.code_bits > unread) break;  // later codes are no shorter
    const Skip longer{static_cast<std::uint8_t>(so_far.bits + next.bits),
                      static_cast<std::uint8_t>(so_far.advance + next.advance)};
    Skip* out = &tables.skips[first + at];
    const std::size_t copies = std::size_t{1} << (unread - next.code_bits);
    std::size_t done = 1;
    if (next.bits < unread) {
      fill_skips(tables, first + at, unread - next.bits, longer);
      done <<= unread - next.bits;
    } else {
      *out = longer;
    }
    // The symbol's value bits change nothing.
    for (; done < copies; done *= 2) std::copy_n(out, done, out + done);
    at += copies;
  }
  std::fill_n(tables.skips.data() + first + at, count - at, so_far);
}

}  // namespace

void HuffmanTables::build(const kernel::HuffmanCode* pair) {
  codes = pair;
  fill_symbols(pair[0], false, kDcBits, dc);
  fill_symbols(pair[1], true, kAcBits, ac);
  fill_skips(*this, 0, kAcBits, {});
}

Symbol HuffmanTables::search(bool is_ac, unsigned next16) const {
  const kernel::HuffmanCode& code = codes[is_ac ? 1 : 0];
  for (int length = 1 + (is_ac ? kAcBits : kDcBits); length <= 16; ++length) {
    if (next16 < code.limit[length - 1]) return symbol_at(code, is_ac, next16, length);
  }
  return {};
}

}  // namespace pinfeed::detail
