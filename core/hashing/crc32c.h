#pragma once

#include <cstdint>
#include <string_view>

namespace pinfeed::detail {

/// The Castagnoli CRC. To go on from earlier bytes, pass theirs as `before`.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

}  // namespace pinfeed::detail
