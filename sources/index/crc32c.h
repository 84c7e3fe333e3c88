#pragma once

#include <cstdint>
#include <string_view>

namespace pinfeed::detail {

/// A CRC's state after one more zero bit: its product with x. Bits run backwards.
constexpr std::uint32_t crc_times_x(std::uint32_t state) {
  return (state >> 1) ^ ((state & 1) * 0x82f63b78);
}

/// The Castagnoli CRC. To go on from earlier bytes, pass theirs as `before`.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

/// The same as a CPU gets it that cannot fold, and as one that has no instruction for it at all.
std::uint32_t crc32c_by_words(std::string_view bytes, std::uint32_t before = 0);
std::uint32_t crc32c_by_table(std::string_view bytes, std::uint32_t before = 0);

}  // namespace pinfeed::detail
