// pass_layout.h, compiled for the host.
#pragma once

#include "decoders/work_list.h"
#include "plan/steps.h"

namespace pinfeed::detail::kernel {
#include "render/device/pass_layout.h"
}

namespace pinfeed::detail {

/// Payloads start on such a boundary, so that threads share no cache line.
constexpr std::size_t kSlotAlignment = 128;

/// Describes the dense RGBX pixels of `part` of an image. The whole image's size is left for the
/// pass that reads them to fill in.
inline kernel::DeviceImage pixels_at(unsigned buffer, std::size_t offset, Rect part) {
  kernel::DeviceImage image{};
  image.buffer = buffer;
  image.window[0] = {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(part.width),
                     part.x, part.y};
  return image;
}

/// Appends arrays to a slot, in room that was set aside for them.
class SlotWriter {
 public:
  SlotWriter(std::span<std::byte> slot, std::size_t offset) : slot_(slot), next_(offset) {}

  std::uint32_t offset() const { return static_cast<std::uint32_t>(next_); }
  template <class T>
  T* take(std::size_t count) {
    return reinterpret_cast<T*>(slot_.data() + std::exchange(next_, next_ + count * sizeof(T)));
  }

 private:
  std::span<std::byte> slot_;
  std::size_t next_;
};

}  // namespace pinfeed::detail
