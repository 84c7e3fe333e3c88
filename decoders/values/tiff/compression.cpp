#include "decoders/values/tiff/compression.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/text.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kLzwCodes = 4096;

/// Repeats earlier output, which may run on into the copy itself.
void repeat_output(const std::uint8_t* from, std::uint8_t* to, std::size_t length,
                   std::size_t room) {
  // Most strings are this short, and a move of fixed size is cheapest.
  constexpr std::size_t kShort = 16;
  if (from + length > to) {
    for (std::size_t i = 0; i < length; ++i) to[i] = from[i];
  } else if (length <= kShort && room >= kShort) {
    std::memmove(to, from, kShort);
  } else {
    std::memcpy(to, from, length);
  }
}

/// Each new code stands for the last string and the byte after it. Those lie together in the
/// output, so the table holds only where each string began.
std::size_t decompress_lzw(Bytes packed, std::span<std::uint8_t> out) {
  constexpr std::size_t kClear = 256;
  constexpr std::size_t kEnd = 257;
  constexpr std::size_t kFirst = 258;
  std::array<std::size_t, kLzwCodes + 1> starts;
  std::size_t next = kFirst;  // the code that the coming string begins
  int code_bits = 9;
  std::uint32_t bits = 0;
  int held = 0;
  std::size_t read = 0;
  std::size_t written = 0;
  while (written < out.size()) {
    for (; held < code_bits; held += 8) {
      if (read == packed.size()) return written;
      bits = bits << 8 | packed[read++];
    }
    held -= code_bits;
    const std::size_t code = bits >> held & ((1U << code_bits) - 1);
    if (code == kClear) {
      next = kFirst;
      code_bits = 9;
      continue;
    }
    if (code == kEnd || code >= next) return written;
    if (next <= kLzwCodes) starts[next++] = written;
    if (code < kClear) {
      out[written++] = code;
    } else {
      const std::size_t room = out.size() - written;
      const std::size_t length = std::min(starts[code + 1] - starts[code] + 1, room);
      repeat_output(&out[starts[code]], &out[written], length, room);
      written += length;
    }
    if (next == std::size_t{1} << code_bits && next < kLzwCodes) ++code_bits;
  }
  return written;
}

std::size_t decompress_pack_bits(Bytes packed, std::span<std::uint8_t> out) {
  std::size_t written = 0;
  while (packed.size() >= 2 && written < out.size()) {
    const std::size_t head = packed[0];
    const std::size_t room = out.size() - written;
    packed = packed.subspan(1);
    if (head < 128) {
      const std::size_t length = std::min({head + 1, packed.size(), room});
      std::memcpy(&out[written], packed.data(), length);
      packed = packed.subspan(length);
      written += length;
    } else if (head > 128) {
      const std::size_t length = std::min(257 - head, room);
      std::memset(&out[written], packed[0], length);
      packed = packed.subspan(1);
      written += length;
    }
  }
  return written;
}

}  // namespace

std::size_t best_tiff_ratio(TiffCompression compression) {
  switch (compression) {
    case TiffCompression::none:
      return 1;
    case TiffCompression::lzw:
      return kLzwCodes;
    case TiffCompression::deflate:
    case TiffCompression::old_deflate:
      return Inflater::kBestRatio;
    case TiffCompression::pack_bits:
      return 64;
  }
  return 0;
}

std::string describe(TiffCompression compression) {
  constexpr std::array<std::pair<int, const char*>, 11> kNames{{{2, "CCITT"},
                                                                {3, "CCITT"},
                                                                {4, "CCITT"},
                                                                {6, "JPEG"},
                                                                {7, "JPEG"},
                                                                {34712, "JPEG 2000"},
                                                                {34887, "LERC"},
                                                                {34925, "LZMA"},
                                                                {50000, "Zstandard"},
                                                                {50001, "WebP"},
                                                                {50002, "JPEG XL"}}};
  for (const auto& [number, name] : kNames) {
    if (number == static_cast<int>(compression)) return text(name, " compression");
  }
  return text("compression ", static_cast<int>(compression));
}

std::size_t decompress_tiff(TiffCompression compression, Bytes packed, std::span<std::uint8_t> out,
                            Inflater& inflater) {
  if (compression == TiffCompression::lzw) return decompress_lzw(packed, out);
  if (compression == TiffCompression::pack_bits) return decompress_pack_bits(packed, out);
  return inflater.inflate(packed, out).value_or(0);
}

}  // namespace pinfeed::detail
