#include "decoders/jpeg/scan/unstuff.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decoders/jpeg/scan/unstuff.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinfeed::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// How far ahead the output is prefetched. A ring slot has left the CPU's cache by the time it is
/// used again, and the stores would wait for it.
constexpr std::size_t kPrefetchBytes = 4096;

Unstuffed unstuff_for_target(std::span<const std::uint8_t> from, std::uint8_t* to) {
  const HWY_CAPPED(std::uint8_t, kUnstuffOverrun) d;
  const std::size_t lanes = hn::Lanes(d);
  std::size_t read = 0;
  std::size_t written = 0;
  // Whole vectors are copied, and the next one starts after the first 0xff's zero.
  while (read + lanes < from.size()) {
    __builtin_prefetch(to + written + kPrefetchBytes, /*rw=*/1);  // never faults
    const auto bytes = hn::LoadU(d, &from[read]);
    hn::StoreU(bytes, d, to + written);
    const std::intptr_t found = hn::FindFirstTrue(d, hn::Eq(bytes, hn::Set(d, 0xff)));
    if (found < 0) {
      read += lanes;
      written += lanes;
      continue;
    }
    if (from[read + found + 1] != 0) return {read + found, written + found};
    read += found + 2;
    written += found + 1;
  }
  while (read < from.size()) {
    const std::uint8_t byte = from[read];
    if (byte == 0xff && (read + 1 == from.size() || from[read + 1] != 0)) break;
    to[written++] = byte;
    read += byte == 0xff ? 2 : 1;
  }
  return {read, written};
}

}  // namespace pinfeed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinfeed::detail {

HWY_EXPORT(unstuff_for_target);

Unstuffed unstuff(std::span<const std::uint8_t> from, std::uint8_t* to) {
  return HWY_DYNAMIC_DISPATCH(unstuff_for_target)(from, to);
}

}  // namespace pinfeed::detail
#endif
