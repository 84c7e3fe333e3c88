#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace pinfeed {

namespace detail {
/// With control characters, and bytes that are not UTF-8, written as escapes.
std::string printable(std::string_view text);
}  // namespace detail

/// The base of every failure that comes from data or hardware. A wrong argument is a
/// std::invalid_argument instead, and a call in the wrong state a std::logic_error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A dataset cannot be opened or its storage fails. Control characters in the message are escaped.
class SourceError : public Error {
 public:
  explicit SourceError(const std::string& message) : Error(detail::printable(message)) {}
};

/// A device is missing, full or failing.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// One sample is bad. Sources and operators give the reason; the loader adds index and name.
/// Control characters are escaped in the message, and not in name() or reason().
class SampleError : public Error {
 public:
  explicit SampleError(const std::string& reason)
      : Error(detail::printable(reason)), reason_(reason) {}
  SampleError(std::int64_t index, const std::string& name, const std::string& reason)
      : Error(detail::printable(
            name + (index < 0 ? "" : " (sample " + std::to_string(index) + ")") + ": " + reason)),
        index_(index),
        name_(name),
        reason_(reason) {}

  /// The index into the source, or -1 where there is no source.
  std::int64_t index() const { return index_; }
  const std::string& name() const { return name_; }
  const std::string& reason() const { return reason_; }

 private:
  std::int64_t index_ = -1;
  std::string name_;
  std::string reason_;
};

}  // namespace pinfeed
