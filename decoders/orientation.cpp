#include "decoders/orientation.h"

#include <algorithm>
#include <string_view>

#include "decoders/bytes.h"

namespace pinfeed::detail {

Orientation Orientation::from_exif(int value) {
  return {.transposed = value >= 5 && value <= 8,
          .mirror_x = value == 2 || value == 3 || value == 7 || value == 8,
          .mirror_y = value == 3 || value == 4 || value == 6 || value == 7};
}

Rect Orientation::stored_region(Rect upright, Size stored) const {
  Rect region = transposed ? Rect{upright.y, upright.x, upright.height, upright.width} : upright;
  if (mirror_x) region.x = stored.width - region.x - region.width;
  if (mirror_y) region.y = stored.height - region.y - region.height;
  return region;
}

ImageView Orientation::turn_upright(ImageView stored, ImageBuffer& buffer) const {
  const ImageView upright = buffer.reshape(upright_size(stored.size));
  const Pixel* origin =
      stored.row(mirror_y ? stored.size.height - 1 : 0) + (mirror_x ? stored.size.width - 1 : 0);
  std::ptrdiff_t across = mirror_x ? -1 : 1;
  std::ptrdiff_t down = mirror_y ? -stored.stride : stored.stride;
  if (transposed) std::swap(across, down);
  constexpr int kBand = 64;  // columns at a time, so that a transpose's reads stay in cache
  for (int left = 0; left < upright.size.width; left += kBand) {
    const int right = std::min(left + kBand, upright.size.width);
    for (int y = 0; y < upright.size.height; ++y) {
      for (int x = left; x < right; ++x) upright.row(y)[x] = origin[y * down + x * across];
    }
  }
  return upright;
}

std::optional<int> exif_orientation(std::span<const std::uint8_t> tiff) {
  if (tiff.size() < 8 || tiff[0] != tiff[1] || (tiff[0] != 'I' && tiff[0] != 'M')) return {};
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes; ++i) {
      value = value << 8 | tiff[at + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    }
    return value;
  };
  constexpr std::size_t kTag = 0x0112;
  constexpr std::size_t kShort = 3;
  constexpr std::size_t kLong = 4;
  constexpr std::size_t kEntryBytes = 12;
  const std::size_t directory = number(4, 4);
  if (directory + 2 > tiff.size()) return {};
  const std::size_t end = std::min(tiff.size(), directory + 2 + number(directory, 2) * kEntryBytes);
  for (std::size_t entry = directory + 2; entry + kEntryBytes <= end; entry += kEntryBytes) {
    const std::size_t type = number(entry + 2, 2);
    if (number(entry, 2) == kTag && (type == kShort || type == kLong)) {
      return static_cast<int>(number(entry + 8, type == kShort ? 2 : 4));
    }
  }
  return {};
}

std::optional<int> xmp_orientation(std::span<const std::uint8_t> packet) {
  const std::string_view xml = as_chars(packet);
  for (const std::string_view key : {"tiff:Orientation=\"", "tiff:Orientation>"}) {
    const std::size_t at = xml.find(key);
    if (at != std::string_view::npos && at + key.size() < xml.size()) {
      return xml[at + key.size()] - '0';
    }
  }
  return {};
}

int stated_orientation(std::span<const std::uint8_t> exif, std::span<const std::uint8_t> xmp) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  while (as_chars(exif).starts_with(kPrefix)) exif = exif.subspan(kPrefix.size());
  return exif_orientation(exif).value_or(xmp_orientation(xmp).value_or(1));
}

}  // namespace pinfeed::detail
