// A CRC is a remainder of polynomials. Sixteen bytes may therefore be dropped, if their product
// with the remainder of x^2048 is added to the sixteen that lie a block (2048 bits) later.
#include "sources/index/crc_fold.h"

#include <cstdint>
#include <cstring>

#include "sources/index/crc32c.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace pinfeed::detail {

#if defined(__x86_64__)
namespace {

/// The factor that moves a word `bits` on. Bits run backwards, so a 32-bit factor in a word's low
/// half counts x^32 times, and a product of two words x times.
constexpr std::int64_t crc_factor(std::size_t bits) {
  std::uint32_t power = 0x80000000;
  for (std::size_t i = 33; i < bits; ++i) power = crc_times_x(power);
  return power;
}

constexpr std::int64_t kFirstWordFactor = crc_factor(8 * sizeof(CrcBlock) + 64);
constexpr std::int64_t kSecondWordFactor = crc_factor(8 * sizeof(CrcBlock));

struct CrcVector256 {
  [[gnu::target("avx2,vpclmulqdq")]] void fold_onto(const char* next) {
    const __m256i by =
        _mm256_set_epi64x(kSecondWordFactor, kFirstWordFactor, kSecondWordFactor, kFirstWordFactor);
    bits = _mm256_clmulepi64_epi128(bits, by, 0x00) ^ _mm256_clmulepi64_epi128(bits, by, 0x11) ^
           _mm256_loadu_si256(reinterpret_cast<const __m256i*>(next));
  }
  alignas(32) __m256i bits;
};

struct CrcVector512 {
  [[gnu::target("avx512f,vpclmulqdq")]] void fold_onto(const char* next) {
    const __m512i by =
        _mm512_set4_epi64(kSecondWordFactor, kFirstWordFactor, kSecondWordFactor, kFirstWordFactor);
    bits = _mm512_clmulepi64_epi128(bits, by, 0x00) ^ _mm512_clmulepi64_epi128(bits, by, 0x11) ^
           _mm512_loadu_si512(next);
  }
  alignas(64) __m512i bits;
};

template <class Vector>
[[gnu::always_inline]] inline void fold_crc_by(CrcBlock& block, std::string_view& rest) {
  std::array<Vector, sizeof block / sizeof(Vector)> held;
  std::memcpy(held.data(), block.data(), sizeof block);
  const std::string_view blocks = rest.substr(0, rest.size() - rest.size() % sizeof block);
  rest.remove_prefix(blocks.size());
  for (const char* at = blocks.data(); at != rest.data(); at += sizeof block) {
#pragma GCC unroll 8  // which keeps the block in registers
    for (std::size_t i = 0; i < held.size(); ++i) held[i].fold_onto(at + i * sizeof(Vector));
  }
  std::memcpy(block.data(), held.data(), sizeof block);
}

[[gnu::target("avx2,vpclmulqdq")]] void fold_crc_256(CrcBlock& block, std::string_view& rest) {
  fold_crc_by<CrcVector256>(block, rest);
}

[[gnu::target("avx512f,vpclmulqdq")]] void fold_crc_512(CrcBlock& block, std::string_view& rest) {
  fold_crc_by<CrcVector512>(block, rest);
}

}  // namespace

bool can_fold_crc() {
  return __builtin_cpu_supports("vpclmulqdq") && __builtin_cpu_supports("avx2");
}

void fold_crc(CrcBlock& block, std::string_view& rest) {
  (__builtin_cpu_supports("avx512f") ? fold_crc_512 : fold_crc_256)(block, rest);
}
#else
bool can_fold_crc() { return false; }
void fold_crc(CrcBlock&, std::string_view&) {}
#endif

}  // namespace pinfeed::detail
