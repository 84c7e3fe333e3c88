#pragma once

#include <bit>
#include <cstring>
#include <string_view>

namespace pinfeed::detail {

static_assert(std::endian::native == std::endian::little);

/// The number at the start of `bytes`, which must be long enough for it.
template <class T>
T little_endian(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace pinfeed::detail
