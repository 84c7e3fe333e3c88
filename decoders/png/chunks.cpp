#include "decoders/png/chunks.h"

#include <libdeflate.h>
#include <algorithm>
#include <bit>
#include <climits>
#include <optional>

#include "core/text.h"
#include "decoders/png/metadata.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";

std::uint32_t png_number(Bytes bytes) {
  return std::uint32_t{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

struct PngChunk {
  std::string_view type;
  Bytes body;
  bool cut;
  std::optional<std::uint32_t> checksum;

  bool has_a_name() const {
    return std::ranges::all_of(type, [](char c) {
      return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    });
  }
  bool is_critical() const { return (type[0] & 32) == 0; }
  bool is_intact() const {
    return checksum == libdeflate_crc32(0, as_octets(type).data(), type.size() + body.size());
  }
};

std::optional<PngChunk> take_chunk(Bytes& rest) {
  if (rest.size() < 8) return {};
  const std::size_t length = png_number(rest);
  const std::size_t present = std::min(length, rest.size() - 8);
  PngChunk chunk{as_chars(rest.subspan(4, 4)), rest.subspan(8, present), present < length, {}};
  rest = rest.subspan(8 + present);
  if (rest.size() >= 4) chunk.checksum = png_number(rest);
  rest = rest.subspan(std::min<std::size_t>(4, rest.size()));
  return chunk;
}

bool is_png_coding(unsigned depth, int color_type) {
  if (!std::has_single_bit(depth) || depth > 16) return false;
  if (color_type == 3) return depth <= 8;
  return color_type == 0 || (depth >= 8 && color_type % 2 == 0 && color_type <= 6);
}

void read_ihdr(Bytes body, PngChunks& png) {
  if (body.size() < 13 || !is_png_coding(body[8], body[9]) || body[11] != 0) {
    throw SampleError("the PNG's header gives an unknown depth, colour type or filter");
  }
  const std::uint32_t width = png_number(body);
  const std::uint32_t height = png_number(body.subspan(4));
  if (width == 0 || height == 0 || width > INT_MAX || height > INT_MAX) {
    throw SampleError(text("the PNG's header says ", height, " high and ", width, " wide"));
  }
  png.size = {static_cast<int>(height), static_cast<int>(width)};
  png.depth = body[8];
  png.color_type = body[9];
  png.interlaced = body[12] != 0;
}

}  // namespace

std::size_t PngChunks::channels() const { return std::array{1, 0, 3, 1, 2, 0, 4}.at(color_type); }

std::array<Pixel, 256> PngChunks::colors() const {
  constexpr int kPalette = 3;
  std::array<Pixel, 256> pixels{};
  if (color_type == kPalette) {
    for (std::size_t i = 0; i < std::min(palette.size() / 3, pixels.size()); ++i) {
      pixels[i] = palette[3 * i] | palette[3 * i + 1] << 8 | palette[3 * i + 2] << 16;
    }
  } else {
    const Pixel white = (1U << std::min(depth, 8)) - 1;
    for (Pixel level = 0; level <= white; ++level) pixels[level] = level * 255 / white * 0x010101;
  }
  return pixels;
}

bool is_png(Bytes file) { return as_chars(file).starts_with(kPngSignature); }

PngChunks read_png_chunks(Bytes file, bool allow_truncated) {
  PngChunks png;
  PngMetadata metadata;
  bool animated = false;
  Bytes rest = file.subspan(kPngSignature.size());
  std::optional<PngChunk> chunk = take_chunk(rest);
  for (; !chunk || chunk->type != "IDAT"; chunk = take_chunk(rest)) {
    if (!chunk || !chunk->checksum) {
      throw SampleError("the file is truncated within its PNG header");
    }
    if (chunk->type == "IEND") throw SampleError("the PNG holds no image data");
    if ((chunk->is_critical() || !allow_truncated) && !chunk->is_intact()) {
      throw SampleError(text("the PNG is damaged: ", chunk->has_a_name() ? chunk->type : "a chunk",
                             " fails its CRC"));
    }
    if (chunk->type == "IHDR") read_ihdr(chunk->body, png);
    if (chunk->type == "PLTE") png.palette = chunk->body;
    if (chunk->type == "acTL") animated = true;
    metadata.note(chunk->type, chunk->body);
  }
  if (png.depth == 0) throw SampleError("the PNG has no header before its image data");

  for (; chunk && chunk->type == "IDAT"; chunk = take_chunk(rest)) {
    if (!chunk->body.empty()) png.data.push_back(chunk->body);
  }
  png.ends_in_data = !chunk;

  for (; chunk && chunk->has_a_name(); chunk = take_chunk(rest)) {
    if (chunk->type == "IEND" || (animated && chunk->type == "fcTL")) break;
    if (chunk->cut && !allow_truncated) throw SampleError(kTruncated);
    metadata.note(chunk->type, chunk->body);
  }
  png.orientation = metadata.orientation();
  return png;
}

bool is_whole_and_plain(const PngChunks& png, Bytes file) {
  if (png.data.empty()) return false;
  Bytes rest = file.subspan(kPngSignature.size());
  while (const std::optional<PngChunk> chunk = take_chunk(rest)) {
    if (!chunk->is_intact()) return false;
    if (chunk->type == "IEND") return true;
    const bool is_date = chunk->type == "tEXt" && as_chars(chunk->body).starts_with("date:");
    if (chunk->body.data() > png.data.back().data() && !is_date) return false;
  }
  return false;
}

}  // namespace pinfeed::detail
