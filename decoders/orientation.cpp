#include "decoders/orientation.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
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

namespace {

/// Reads numbers from a TIFF structure, in its byte order.
struct TiffBytes {
  Bytes bytes;

  std::uint64_t unsigned_at(std::size_t at, std::size_t size) const {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) {
      value = value << 8 | bytes[at + (bytes[0] == 'M' ? i : size - 1 - i)];
    }
    return value;
  }

  /// Returns the first value of a directory's entry, or nothing if the entry has none or they lie
  /// outside the block. As in Pillow, any type of number will do. Bytes and text give 0.
  std::optional<double> value_of(std::size_t entry) const {
    enum { kByte = 1, kText = 2, kRatio = 5, kOpaque = 7, kSignedRatio = 10, kFloat, kDouble };
    constexpr std::array<std::size_t, 17> kSizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8};
    const std::uint64_t type = unsigned_at(entry + 2, 2);
    const std::size_t size = type < kSizes.size() ? kSizes[type] : 0;
    const std::uint64_t total = size * unsigned_at(entry + 4, 4);
    const std::uint64_t at = total <= 4 ? entry + 8 : unsigned_at(entry + 8, 4);
    if (total == 0 || at + total > bytes.size()) return {};
    if (type == kByte || type == kText || type == kOpaque) return 0;
    const std::uint64_t bits = unsigned_at(at, size);
    if (type == kFloat) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (type == kDouble) return std::bit_cast<double>(bits);
    if (type != kRatio && type != kSignedRatio) return static_cast<double>(bits);
    const auto part = [&](std::size_t offset) {
      return static_cast<std::int32_t>(unsigned_at(at + offset, 4));
    };
    return part(4) == 0 ? 0 : static_cast<double>(part(0)) / part(4);
  }
};

}  // namespace

std::optional<int> exif_orientation(std::span<const std::uint8_t> tiff) {
  if (tiff.size() < 8 || tiff[0] != tiff[1] || (tiff[0] != 'I' && tiff[0] != 'M')) return {};
  constexpr std::size_t kTag = 0x0112;
  constexpr std::size_t kEntryBytes = 12;
  const TiffBytes read{tiff};
  const std::size_t directory = read.unsigned_at(4, 4);
  if (directory + 2 > tiff.size()) return {};
  const std::size_t end =
      std::min(tiff.size(), directory + 2 + read.unsigned_at(directory, 2) * kEntryBytes);
  for (std::size_t entry = directory + 2; entry + kEntryBytes <= end; entry += kEntryBytes) {
    const auto value = read.unsigned_at(entry, 2) == kTag ? read.value_of(entry) : std::nullopt;
    if (!value) continue;
    const bool is_valid = *value >= 1 && *value <= 8 && *value == std::floor(*value);
    return is_valid ? static_cast<int>(*value) : 1;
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
