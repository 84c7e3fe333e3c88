#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "pinfeed/types.h"

namespace pinfeed::detail {

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The smallest rectangle that holds both.
constexpr Rect unite(Rect a, Rect b) {
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x, y, std::max(a.x + a.width, b.x + b.width) - x,
          std::max(a.y + a.height, b.y + b.height) - y};
}

/// As Python's round().
inline int round_half_even(double value) { return static_cast<int>(std::nearbyint(value)); }

/// SplitMix64's finaliser: a bijection in which each input bit moves every output bit.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace pinfeed::detail
