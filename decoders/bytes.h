#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace pinfeed::detail {

using Bytes = std::span<const std::uint8_t>;

inline std::string_view as_chars(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_octets(std::string_view chars) {
  return {reinterpret_cast<const std::uint8_t*>(chars.data()), chars.size()};
}

inline constexpr const char* kTruncated =
    "the file is truncated; allow_truncated decodes what there is of it";

}  // namespace pinfeed::detail
