#pragma once

#include <optional>

#include "sources/shards/window.h"

namespace pinfeed::detail {

/// Caffe's message for an image and its label.
struct Datum {
  /// Notes where the image lies, and does not read it. Empty if `message` is no Datum.
  static std::optional<Datum> parse(ShardWindow& window, ByteRange message);

  /// Whether `data` is pixels: a plane for each channel, in the order blue, green, red.
  bool is_raw() const { return !encoded && channels != 0 && height != 0 && width != 0; }
  /// Why the Datum's image cannot be read, or "" if it can.
  std::string fault() const;

  std::int32_t channels = 0;
  std::int32_t height = 0;
  std::int32_t width = 0;
  ByteRange data;
  std::optional<std::int32_t> label;
  bool has_floats = false;
  bool encoded = false;
};

/// Turns the planes of a raw Datum with 3 or 4 channels into rows of RGB or RGBA pixels.
void interleave_bgr_planes(std::span<const std::uint8_t> planes, int channels,
                           std::span<std::uint8_t> pixels);

}  // namespace pinfeed::detail
