#pragma once

namespace pinfeed::detail::markers {

// Marker codes, from ITU-T T.81, table B.1.
constexpr int kTem = 0x01, kSof0 = 0xc0, kDht = 0xc4, kJpg = 0xc8, kDac = 0xcc, kSof15 = 0xcf;
constexpr int kRst0 = 0xd0, kRst7 = 0xd7, kSoi = 0xd8, kEoi = 0xd9, kSos = 0xda, kDqt = 0xdb;
constexpr int kDri = 0xdd, kApp0 = 0xe0, kApp1 = 0xe1, kApp14 = 0xee, kApp15 = 0xef, kCom = 0xfe;

}  // namespace pinfeed::detail::markers
