#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "core/spelling/lower.h"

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

/// Whether `extension`, in lower case, is that of an image which folders and shards do not take.
inline bool is_other_image_extension(std::string_view extension) {
  constexpr std::array<std::string_view, 37> kExtensions{
      "heic",  "heif", "hif",   "jxl", "jp2", "j2k",   "jpf", "jpx", "jif", "jfi",
      "pjpeg", "pjpg", "avifs", "dng", "cr2", "cr3",   "nef", "arw", "orf", "raf",
      "rw2",   "pef",  "srw",   "psd", "tga", "ico",   "pcx", "qoi", "dds", "sgi",
      "exr",   "hdr",  "pfm",   "pam", "dcm", "dicom", "jxr"};
  return std::ranges::find(kExtensions, extension) != kExtensions.end();
}

}  // namespace pinfeed::detail
