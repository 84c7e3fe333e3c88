#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace pinfeed::detail {

/// How far past its result unstuff() may write.
constexpr std::size_t kUnstuffOverrun = 64;

struct Unstuffed {
  std::size_t read = 0;
  std::size_t written = 0;
};

/// Copies entropy-coded bytes without the zero that follows each 0xff, up to the first 0xff that no
/// zero follows, or the end.
Unstuffed unstuff(std::span<const std::uint8_t> from, std::uint8_t* to);

}  // namespace pinfeed::detail
