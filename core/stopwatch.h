#pragma once

#include <chrono>
#include <utility>

namespace pinfeed::detail {

using Instant = std::chrono::steady_clock::time_point;

inline double seconds_between(Instant start, Instant end) {
  return std::chrono::duration<double>(end - start).count();
}

inline Instant later_by(Instant start, double seconds) {
  return start + std::chrono::round<Instant::duration>(std::chrono::duration<double>(seconds));
}

class Stopwatch {
 public:
  Instant lap_start() const { return last_; }
  /// Seconds since the last lap, or since construction.
  double lap() {
    const auto now = std::chrono::steady_clock::now();
    return seconds_between(std::exchange(last_, now), now);
  }

 private:
  Instant last_ = std::chrono::steady_clock::now();
};

/// A source adds here the seconds that its thread queued for a lock, such as Python's. That is not
/// waiting for storage, and more readers would only make it longer.
inline thread_local double seconds_queued_for_locks = 0;

}  // namespace pinfeed::detail
