#pragma once

#include <chrono>
#include <utility>

namespace pinfeed::detail {

class Stopwatch {
 public:
  /// Seconds since the last lap, or since construction.
  double lap() {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(last_, now)).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// A source adds here the seconds that its thread queued for a lock, such as Python's. That is not
/// waiting for storage, and more readers would only make it longer.
inline thread_local double seconds_queued_for_locks = 0;

}  // namespace pinfeed::detail
