#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace pinfeed::detail {

/// Throws errno as a std::system_error, unless a system call `succeeded`.
inline void require_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Owns a file descriptor, or a failed call's -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace pinfeed::detail
