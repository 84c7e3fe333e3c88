#include "decoders/jpeg/header_writer.h"

#include <initializer_list>

#include "decoders/jpeg/markers.h"

namespace pinfeed::detail {

std::vector<std::uint8_t> write_jpeg_header(const JpegHeader& header) {
  using namespace markers;
  std::vector<std::uint8_t> out{0xff, kSoi};
  out.reserve(640);
  const auto segment = [&](int marker, std::initializer_list<int> start, Bytes rest) {
    const auto length = static_cast<int>(2 + start.size() + rest.size());
    for (const int byte : {0xff, marker, length >> 8, length}) out.push_back(byte);
    for (const int byte : start) out.push_back(byte);
    out.insert(out.end(), rest.begin(), rest.end());
    return out.size() - rest.size();
  };

  for (int id = 0; id < 4; ++id) {
    const Bytes steps = header.quantizers[id];
    if (!steps.empty()) segment(kDqt, {(steps.size() == 64 ? 0 : 16) + id}, steps);
    for (const int is_ac : {0, 1}) {
      const Bytes code = header.huffman[is_ac][id];
      if (!code.empty()) segment(kDht, {16 * is_ac + id}, code);
    }
  }
  if (const int mcus = header.restart_interval; mcus != 0) segment(kDri, {mcus >> 8, mcus}, {});
  const auto [height, width] = header.size;
  const std::size_t frame =
      segment(kSof0, {8, height >> 8, height, width >> 8, width, header.components}, header.frame);
  const std::size_t scan = segment(kSos, {header.components}, header.scan);
  // Components that are named by numbers are Y, Cb and Cr, with no further marker.
  for (std::size_t c = 0; c < header.frame.size() / 3; ++c) {
    out[frame + 3 * c] = out[scan + 2 * c] = c + 1;
  }
  return out;
}

}  // namespace pinfeed::detail
