// Device work through OpenCL's own API, as a user of the library would queue it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "pinfeed/circular_buffer.h"
#include "pinfeed/device.h"

struct _cl_event;  // NOLINT(bugprone-reserved-identifier)

namespace pinfeed::test {

/// Holds back everything that is queued after it, until it is opened or destroyed.
class Gate {
 public:
  explicit Gate(const Device& queue);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  void open();

 private:
  _cl_event* event_;
};

/// Queues a copy out of a cl_mem.
void queue_read(const Device& queue, void* buffer, std::span<std::uint8_t> to);
/// Queues a copy out of a slot, on any back end.
void queue_read(const Device& queue, const ReadLease& slot, std::span<std::uint8_t> to);
/// Queues a fill of a cl_mem.
void queue_fill(const Device& queue, void* buffer, std::size_t bytes, std::uint8_t value);

}  // namespace pinfeed::test
