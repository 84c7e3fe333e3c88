#pragma once

#include "decoders/jpeg/progressive/decoder.h"

namespace pinfeed::detail {

/// Decodes a region of a progressive JPEG into a slot, as planes. They are under half the size of
/// its pixels, and leave the upsampling and the colour conversion to the device.
class PlanePacker {
 public:
  /// Prepares to decode `region` of the stored image. Returns the bytes that its planes take, or
  /// nothing for another kind of JPEG.
  std::optional<std::size_t> measure(const JpegHeader& header, Rect region) {
    if (!header.progressive || !describe_frame(header, region, image_)) return {};
    return place_planes(image_);
  }

  /// Decodes the file just measured to `offset` in the slot. Returns nothing if the decoder
  /// declines the file.
  std::optional<kernel::DeviceImage> pack(Bytes file, const JpegHeader& header,
                                          ProgressiveDecoder& decoder, std::span<std::byte> slot,
                                          std::size_t offset) const {
    auto* memory = reinterpret_cast<std::uint32_t*>(&slot[offset]);
    if (!decoder.decode_planes(file, header, image_, memory)) return {};
    kernel::DeviceImage planes =
        planes_of(image_, header.size, kernel::IMAGE_IN_SLOT, BlockGroup::kBlocks);
    for (kernel::Window& window : planes.window) window.start += offset;
    return planes;
  }

 private:
  kernel::ScanImage image_{};
};

}  // namespace pinfeed::detail
