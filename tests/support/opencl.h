// Device work through OpenCL's own API, as a user of the library would queue it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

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

/// Queues a copy out of a cl_mem or, for Transfer::svm, an SVM pointer. The host copies at once.
void queue_read(const Device& queue, void* handle, std::span<std::uint8_t> to,
                Transfer transfer = Transfer::copy);
/// Queues a fill of a cl_mem. The host fills at once.
void queue_fill(const Device& queue, void* handle, std::size_t bytes, std::uint8_t value);

}  // namespace pinfeed::test
