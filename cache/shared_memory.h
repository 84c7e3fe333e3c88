#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "core/files/descriptor.h"

namespace pinfeed::detail {

/// Memory that one user's processes on a machine find by name. It is a memfd, which the others open
/// through /proc. So the size of /dev/shm does not matter, no process serves the others, and it is
/// gone with the last of them, however they end.
class SharedMemory {
 public:
  /// If no process has it yet, it starts as `size()` zeros. Throws std::system_error.
  SharedMemory(const std::string& name, const std::function<std::size_t()>& size);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  std::span<std::byte> bytes() const { return bytes_; }

  /// Gives these bytes real pages. False if there are none, where a write would end the process.
  bool commit(std::size_t offset, std::size_t size) const;

 private:
  Descriptor file_;
  std::span<std::byte> bytes_;
};

}  // namespace pinfeed::detail
