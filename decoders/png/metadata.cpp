#include "decoders/png/metadata.h"

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "decoders/orientation.h"

namespace pinfeed::detail {
namespace {

/// What follows the `count`th separator, or nothing if there are fewer.
std::string_view skip_fields(std::string_view chars, char separator, int count) {
  for (; count > 0; --count) {
    const std::size_t at = chars.find(separator);
    if (at == std::string_view::npos) return {};
    chars.remove_prefix(at + 1);
  }
  return chars;
}

std::string inflate_text(std::string_view packed) {
  uLongf size = 1 << 20;  // Pillow's limit
  std::string plain(size, '\0');
  const int status = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                as_octets(packed).data(), packed.size());
  plain.resize(status == Z_OK ? size : 0);
  return plain;
}

std::string text_of_chunk(std::string_view type, std::string_view rest) {
  if (type == "tEXt") return std::string(rest);
  if (rest.size() < 2) return {};
  if (type == "zTXt") return inflate_text(rest.substr(1));
  const std::string_view value = skip_fields(rest.substr(2), '\0', 2);  // language, translation
  return rest[0] != 0 ? inflate_text(value) : std::string(value);
}

std::string from_hex_lines(std::string_view lines) {
  std::string bytes;
  for (std::size_t at = 0; at + 2 <= lines.size(); ++at) {
    std::uint8_t byte = 0;
    const char* end = lines.data() + at + 2;
    if (std::from_chars(end - 2, end, byte, 16).ptr != end) continue;
    bytes.push_back(static_cast<char>(byte));
    ++at;
  }
  return bytes;
}

}  // namespace

void PngMetadata::note(std::string_view type, Bytes body) {
  if (type == "eXIf") exif_ = body;
  if (type != "tEXt" && type != "zTXt" && type != "iTXt") return;
  const std::string_view keyword = as_chars(body).substr(0, as_chars(body).find('\0'));
  const Text found{type, skip_fields(as_chars(body), '\0', 1)};
  if (keyword == "exif" && type == "tEXt") exif_ = as_octets(found.rest);
  if (keyword == "Raw profile type exif") hex_exif_ = found;
  if (keyword == "XML:com.adobe.xmp") xmp_ = found;
}

int PngMetadata::orientation() const {
  std::string unpacked;
  if (exif_.empty()) {
    unpacked = from_hex_lines(skip_fields(text_of_chunk(hex_exif_.type, hex_exif_.rest), '\n', 3));
  }
  return stated_orientation(exif_.empty() ? as_octets(unpacked) : exif_,
                            as_octets(text_of_chunk(xmp_.type, xmp_.rest)));
}

}  // namespace pinfeed::detail
