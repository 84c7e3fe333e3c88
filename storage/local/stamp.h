#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace pinfeed::detail {

/// What tells, without reading it, that a file or a folder's list of names has changed.
struct Stamp {
  /// Follows links.
  explicit Stamp(const std::string& path);

  int error = 0;  ///< stat's errno. The rest is then zero
  std::uint64_t value = 0;
  std::uint64_t bytes = 0;
  std::uint64_t inode = 0;
  /// File times move in ticks, so for this long another change could leave `value` as it is.
  std::chrono::nanoseconds unsettled_for{0};
};

}  // namespace pinfeed::detail
