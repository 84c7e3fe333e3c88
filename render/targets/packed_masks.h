#pragma once

#include <optional>
#include <span>
#include <vector>

#include "render/targets/trail.h"

namespace pinfeed::detail {

/// One sample's masks and their trail, in one run of bytes that MaskSampler reads on any device.
class PackedMasks {
 public:
  /// Throws SampleError if there are too many layers.
  PackedMasks(const Trail& trail, std::size_t layers);

  /// Gives room, all zeros, for the dense values of the next layer. It lasts until the next call.
  std::uint8_t* add_layer(Rect window, int value_bytes);

  Size size() const { return size_; }
  std::size_t layers() const { return layers_; }
  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(words_)); }

  /// Where the ring slot has a copy of the bytes, if it does.
  std::optional<std::size_t> in_slot;

 private:
  Size size_;
  std::size_t layers_ = 0;
  std::vector<int> words_;
};

}  // namespace pinfeed::detail
