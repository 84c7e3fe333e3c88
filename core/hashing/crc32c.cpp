#include "core/hashing/crc32c.h"

#include <isa-l/crc.h>

namespace pinfeed::detail {

std::uint32_t crc32c(std::string_view bytes, std::uint32_t before) {
  constexpr std::size_t kMostAtOnce = 1 << 30;  // ISA-L takes an int
  std::uint32_t state = ~before;
  for (std::size_t at = 0; at < bytes.size(); at += kMostAtOnce) {
    const std::string_view piece = bytes.substr(at, kMostAtOnce);
    state = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(piece.data())),
                        static_cast<int>(piece.size()), state);
  }
  return ~state;
}

}  // namespace pinfeed::detail
