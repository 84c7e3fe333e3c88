#include "decoders/values/levels.h"

#include <cstring>

namespace pinfeed::detail {
namespace {

template <int kDepth>
void unpack_at_depth(const std::uint8_t* row, std::size_t first, std::size_t count,
                     std::uint8_t* out) {
  constexpr std::size_t kPerByte = 8 / kDepth;
  const auto part_of = [](std::uint8_t byte, std::size_t part) {
    return static_cast<std::uint8_t>(byte >> (8 - kDepth - part * kDepth) & ((1 << kDepth) - 1));
  };
  const std::size_t end = first + count;
  std::size_t x = first;
  for (; x < end && x % kPerByte != 0; ++x) *out++ = part_of(row[x / kPerByte], x % kPerByte);
  const std::size_t whole_bytes = (end - x) / kPerByte;
  const std::uint8_t* in = row + x / kPerByte;
  for (std::size_t i = 0; i < whole_bytes; ++i) {
    const std::uint8_t byte = in[i];
    for (std::size_t part = 0; part < kPerByte; ++part) *out++ = part_of(byte, part);
  }
  for (x += whole_bytes * kPerByte; x < end; ++x) *out++ = part_of(row[x / kPerByte], x % kPerByte);
}

/// Replaces each byte of the first band with what `meaning` gives for it.
template <class Meaning>
const std::uint8_t* map_levels(const ValueGrid& grid, ByteBuffer& buffer, const Meaning& meaning) {
  constexpr std::size_t kBytes = sizeof(meaning(0));
  std::uint8_t* const start = buffer.take(grid.size.area() * kBytes);
  std::uint8_t* out = start;
  for (int y = 0; y < grid.size.height; ++y) {
    const std::uint8_t* in = grid.data + y * grid.down;
    for (int x = 0; x < grid.size.width; ++x, out += kBytes) {
      const auto value = meaning(in[x * grid.across]);
      std::memcpy(out, &value, kBytes);
    }
  }
  return start;
}

}  // namespace

void unpack_levels(const std::uint8_t* row, int depth, std::size_t first, std::size_t count,
                   std::uint8_t* out) {
  if (depth == 1) return unpack_at_depth<1>(row, first, count, out);
  if (depth == 2) return unpack_at_depth<2>(row, first, count, out);
  unpack_at_depth<4>(row, first, count, out);
}

ValueGrid look_up_palette(const ValueGrid& indices, const std::array<Pixel, 256>& palette,
                          ByteBuffer& buffer) {
  const auto* pixels =
      map_levels(indices, buffer, [&](std::uint8_t index) { return palette[index]; });
  ValueGrid colors = ValueGrid::dense(pixels, indices.size, sizeof(Pixel));
  colors.bands = 3;
  return colors;
}

ValueGrid levels_as_pillow(const ValueGrid& levels, int depth, bool inverted, ByteBuffer& buffer) {
  if (depth > 8) return levels;
  const int white = (1 << depth) - 1;
  const int scale = depth == 1 ? 1 : 255 / white;
  if (scale == 1 && !inverted) return levels;
  const auto* scaled = map_levels(levels, buffer, [=](std::uint8_t level) {
    return static_cast<std::uint8_t>((inverted ? white - level : level) * scale);
  });
  return ValueGrid::dense(scaled, levels.size, 1);
}

}  // namespace pinfeed::detail
