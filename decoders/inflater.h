#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "decoders/bytes.h"

struct libdeflate_decompressor;

namespace pinfeed::detail {

/// Decompresses whole zlib streams, one at a time.
class Inflater {
 public:
  /// No stream inflates to more than this many times its size.
  static constexpr std::size_t kBestRatio = 1032;

  Inflater();
  /// Returns how many bytes it wrote, or nothing if the stream is damaged or does not fit `out`.
  std::optional<std::size_t> inflate(Bytes packed, std::span<std::uint8_t> out);

 private:
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state_;
};

}  // namespace pinfeed::detail
