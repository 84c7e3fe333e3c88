#pragma once

#include <array>
#include <string_view>

namespace pinfeed::detail {

using CrcBlock = std::array<char, 256>;

/// Takes whole blocks off the front of `rest`, and changes `block` so that it alone has the CRC-32C
/// that it and they had together, from a state of zero. Only if `can_fold_crc`.
void fold_crc(CrcBlock& block, std::string_view& rest);

/// Whether this CPU multiplies vectors without carry.
bool can_fold_crc();

}  // namespace pinfeed::detail
