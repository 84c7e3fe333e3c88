#include "sources/index/crc32c.h"

#include <array>
#include <cstring>

#include "sources/index/crc_fold.h"

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace pinfeed::detail {
namespace {

using CrcTable = std::array<std::uint32_t, 256>;

constexpr CrcTable kCrcOfByte = [] {
  CrcTable table{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t state = byte;
    for (int bit = 0; bit < 8; ++bit) state = crc_times_x(state);
    table[byte] = state;
  }
  return table;
}();

// Assembly, because the intrinsics would need the whole file compiled for a newer CPU.
#if defined(__x86_64__)
bool has_crc_instruction() { return __builtin_cpu_supports("sse4.2"); }
std::uint64_t crc_step(std::uint64_t state, std::uint64_t word) {
  asm volatile("crc32q %1, %0" : "+r"(state) : "r"(word));
  return state;
}
#elif defined(__aarch64__)
bool has_crc_instruction() { return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0; }
std::uint64_t crc_step(std::uint64_t state, std::uint64_t word) {
  asm volatile(".arch_extension crc\n crc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
  return state;
}
#else
bool has_crc_instruction() { return false; }
std::uint64_t crc_step(std::uint64_t state, std::uint64_t) { return state; }
#endif

std::uint64_t crc_step_at(std::uint64_t state, const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return crc_step(state, word);
}

constexpr std::size_t kCrcLaneBytes = 1024;

/// The state after a lane of zeros. A CRC is linear, so this joins lanes that ran side by side.
std::uint64_t skip_crc_lane(std::uint64_t state) {
  static const auto tables = [] {
    std::array<CrcTable, 4> made{};
    for (std::size_t i = 0; i < made.size() * 256; ++i) {
      std::uint64_t moved = (i % 256) << (i / 256 * 8);
      for (std::size_t at = 0; at < kCrcLaneBytes; at += 8) moved = crc_step(moved, 0);
      made[i / 256][i % 256] = static_cast<std::uint32_t>(moved);
    }
    return made;
  }();
  return tables[0][state & 0xff] ^ tables[1][state >> 8 & 0xff] ^ tables[2][state >> 16 & 0xff] ^
         tables[3][state >> 24 & 0xff];
}

}  // namespace

std::uint32_t crc32c_by_table(std::string_view bytes, std::uint32_t before) {
  std::uint32_t state = ~before;
  for (const char byte : bytes) state = (state >> 8) ^ kCrcOfByte[(state ^ byte) & 0xff];
  return ~state;
}

std::uint32_t crc32c_by_words(std::string_view bytes, std::uint32_t before) {
  if (!has_crc_instruction()) return crc32c_by_table(bytes, before);
  std::uint64_t state = ~before;
  // The instruction takes three cycles, and one can start in each.
  for (; bytes.size() >= 3 * kCrcLaneBytes; bytes.remove_prefix(3 * kCrcLaneBytes)) {
    std::uint64_t second = 0;
    std::uint64_t third = 0;
    for (const char* at = bytes.data(); at != bytes.data() + kCrcLaneBytes; at += 8) {
      state = crc_step_at(state, at);
      second = crc_step_at(second, at + kCrcLaneBytes);
      third = crc_step_at(third, at + 2 * kCrcLaneBytes);
    }
    state = skip_crc_lane(skip_crc_lane(state) ^ second) ^ third;
  }
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) state = crc_step_at(state, bytes.data());
  return crc32c_by_table(bytes, ~static_cast<std::uint32_t>(state));
}

std::uint32_t crc32c(std::string_view bytes, std::uint32_t before) {
  if (bytes.size() >= 4 * sizeof(CrcBlock) && can_fold_crc()) {
    // Wide loads are slow where they straddle cache lines.
    const std::size_t odd = -reinterpret_cast<std::uintptr_t>(bytes.data()) % 64;
    before = crc32c_by_words(bytes.substr(0, odd), before);
    bytes.remove_prefix(odd);
    CrcBlock block;
    bytes.remove_prefix(bytes.copy(block.data(), block.size()));
    // To start from a state is to start from zero with that state added to the first bytes.
    for (int i = 0; i < 4; ++i) block[i] ^= static_cast<char>(~before >> 8 * i);
    fold_crc(block, bytes);
    before = crc32c_by_words({block.data(), block.size()}, ~0U);
  }
  return crc32c_by_words(bytes, before);
}

}  // namespace pinfeed::detail
