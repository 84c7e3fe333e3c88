#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "device/backend.h"

namespace pinfeed::detail {

/// One slot's memory, and how it passes between the host and a device. Its life is a cycle: the
/// host writes, hand_over(), the device reads, take_back(), and the host waits for writable().
class Staging {
 public:
  /// Copies of all slots queue on `uploads`.
  static std::unique_ptr<Staging> make(const Device& uploads, Transfer transfer, std::size_t bytes);
  virtual ~Staging() = default;

  /// Whether the device has let go of host().
  bool writable() const { return !host_free_ || host_free_->done(); }
  std::byte* host() const { return host_; }
  /// What kernels read.
  Memory& memory() const { return *memory_; }
  /// The start and end of the last hand-over. Null where that takes no time.
  const std::pair<EventPtr, EventPtr>& transfer() const { return transfer_; }

  /// Makes later work on `reader` see the first `bytes` bytes.
  virtual void hand_over(Stream& reader, std::size_t bytes) = 0;
  /// Frees the slot after the work that is now queued on `reader`.
  virtual void take_back(Stream& reader) = 0;
  /// After either of those has failed part of the way, sleeps until the host has the slot again.
  void recover(const Device& reader) {
    reader.finish();
    reclaim();
    host_free_ = nullptr;
  }

 protected:
  /// Its own part of recover(), from whichever step was the last to succeed.
  virtual void reclaim() {}

  std::unique_ptr<Memory> memory_;
  std::byte* host_ = nullptr;
  EventPtr host_free_;
  std::pair<EventPtr, EventPtr> transfer_;
};

/// `wanted` if the device offers it, and its best for `automatic`. Throws DeviceError otherwise.
Transfer choose_transfer(const Device& device, Transfer wanted);

}  // namespace pinfeed::detail
