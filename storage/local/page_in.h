#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace pinfeed::detail {

/// Touches every page. If they belong to a mapped file, the wait for storage then falls in the
/// read, where the loader can hide it, and not in the decoder.
inline void page_in(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kPage = 4096;
  const volatile std::uint8_t* first = bytes.data();
  [[maybe_unused]] std::uint8_t seen = 0;
  for (std::size_t at = 0; at < bytes.size(); at += kPage) seen |= first[at];
  if (!bytes.empty()) seen |= first[bytes.size() - 1];
}

}  // namespace pinfeed::detail
