#pragma once

#include <atomic>

#include "core/stopwatch.h"
#include "pinfeed/types.h"

namespace pinfeed::detail {

/// How long the ready slots will last, which is what Decode::automatic goes by. The host decodes
/// while that leaves it time, because that costs the GPU nothing; as the ring runs low, scans go to
/// the device. Both give the same bytes, so a stale answer costs only speed.
class Backlog {
 public:
  void slot_committed() { ++ready_; }

  /// By the submit thread alone.
  void slot_read() {
    --ready_;
    const double interval = since_read_.lap();
    pace_s_ = reads_++ == 0 ? 0 : pace_s_ + (interval - pace_s_) / 4;
  }

  bool leaves_time_for(Size image) const {
    constexpr double kSecondsPerPixel = 10e-9;  // a core of today, with room to spare
    constexpr double kWakeUpSeconds = 2e-3;
    return ready_ * pace_s_ >
           2 * kSecondsPerPixel * static_cast<double>(image.area()) + kWakeUpSeconds;
  }

 private:
  std::atomic<int> ready_ = 0;
  std::atomic<double> pace_s_ = 0;  // the recent time from one slot to the next
  Stopwatch since_read_;
  std::size_t reads_ = 0;
};

}  // namespace pinfeed::detail
