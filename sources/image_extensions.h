#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "sources/lower.h"

namespace pinfeed::detail {

/// Empty unless `extension`, with no dot, is an image's. Photographs' formats rank first. Those
/// that only Python decodes count in C++ too, so that they are reported and not passed over.
inline std::optional<std::size_t> image_extension_rank(std::string_view extension) {
  constexpr std::array<std::string_view, 18> kExtensions{
      "jpg", "jpeg", "jpe", "jfif", "mpo", "webp", "avif", "png", "apng",
      "tif", "tiff", "bmp", "dib",  "gif", "ppm",  "pgm",  "pbm", "pnm"};
  const auto* found = std::ranges::find(kExtensions, lower(extension));
  if (found == kExtensions.end()) return {};
  return found - kExtensions.begin();
}

}  // namespace pinfeed::detail
