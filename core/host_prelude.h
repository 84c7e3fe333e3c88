// What device/kernels/prelude.cl is to a device: it lets the host compile a header that kernels
// share. Such a header is included inside namespace pinfeed::detail::kernel.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#define FUNCTION inline
#undef GLOBAL  // libjpeg has one, for its own sources
#define GLOBAL
#undef LOCAL
#define LOCAL
#define ALIGNED(bytes) __attribute__((aligned(bytes)))

namespace pinfeed::detail::kernel {

using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;
static_assert(sizeof(long) == 8, "a kernel's long has 64 bits");

using std::clamp;
using std::max;
using std::min;
inline float as_float(uint bits) { return std::bit_cast<float>(bits); }
inline uint as_uint(float value) { return std::bit_cast<uint>(value); }

}  // namespace pinfeed::detail::kernel
