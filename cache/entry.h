// One kept sample, as every tier stores it. Its head is an EntryHead, a JPEG's tables and the
// columns and targets. Its body follows on the next granule, or lies on the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "decoders/kept/kept_image.h"
#include "pinfeed/sample.h"
#include "sources/stored_source.h"

namespace pinfeed::detail {

/// Of all that is stored, and of the pixels that it gives. It is part of every tier's name, so
/// versions never meet.
constexpr int kSampleCacheVersion = 1;

struct EntryHead {
  SampleKey key;
  KeptLayout layout;
  std::uint64_t body_bytes = 0;
  std::uint64_t jpeg_header_bytes = 0;
  std::uint64_t column_bytes = 0;

  /// The rest of these are for an EntryHead that starts a whole head.
  std::size_t head_bytes() const;
  const std::uint8_t* body_after() const {
    return reinterpret_cast<const std::uint8_t*>(this) + head_bytes();
  }
  Bytes jpeg_header() const {
    return {reinterpret_cast<const std::uint8_t*>(this + 1), jpeg_header_bytes};
  }
  void read_columns(Sample& sample) const;
};

/// A whole head, padded to a granule.
std::string write_head(SampleKey key, const KeptImage& image, const Sample& columns);

/// The start of what write_head gave.
inline const EntryHead& head_in(std::string_view written) {
  return *reinterpret_cast<const EntryHead*>(written.data());
}

}  // namespace pinfeed::detail
