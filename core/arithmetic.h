#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace pinfeed::detail {

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// As Python's round().
inline int round_half_even(double value) { return static_cast<int>(std::nearbyint(value)); }

/// SplitMix64's finaliser: a bijection in which each input bit moves every output bit.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Rounds to nearest, ties to even, as both conversions below do.
inline std::uint16_t to_bfloat16(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

inline std::uint16_t to_float16(float value) {
  const std::uint32_t sign = (std::bit_cast<std::uint32_t>(value) >> 16) & 0x8000;
  const float size = std::fabs(value);
  const auto bits = std::bit_cast<std::uint32_t>(size);
  std::uint32_t half = 0;
  if (std::isnan(value)) {
    half = 0x7e00;
  } else if (size >= 65520.0F) {
    half = 0x7c00;
  } else if (size < 0x1p-14F) {  // subnormal: a multiple of 2^-24
    half = static_cast<std::uint32_t>(std::nearbyint(size * 0x1p24F));
  } else {
    half = (bits - ((127U - 15U) << 23) + 0xfff + ((bits >> 13) & 1)) >> 13;
  }
  return static_cast<std::uint16_t>(sign | half);
}

}  // namespace pinfeed::detail
