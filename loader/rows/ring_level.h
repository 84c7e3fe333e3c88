#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "core/stopwatch.h"
#include "pinfeed/types.h"

namespace pinfeed::detail {

/// How long the ready slots will last, which is what Decode::automatic goes by. The host decodes
/// while that leaves it time, because that costs the GPU nothing; as the ring runs low, scans go to
/// the device. Both give the same bytes, so a stale answer costs only speed.
class RingLevel {
 public:
  void slot_committed() { ++ready_; }

  /// These two are for the submit thread alone. It is held up when it has no room for another
  /// batch.
  void submitter_held_up() { held_up_ = true; }
  void slot_read(Instant now) {
    held_up_ = false;
    --ready_;
    const double interval = seconds_between(std::exchange(last_read_, now), now);
    pace_s_ = reads_++ == 0 ? 0 : pace_s_ + (interval - pace_s_) / 4;
    if (!is_ample()) wake();
  }

  /// Sleeps while the ring is well stocked. Threads beyond half the cores do this between samples:
  /// with every core decoding, the trainer cannot launch its kernels in time.
  void rest_while_ample() {
    if (!leaves_time_for(kUsualImage)) return;
    std::unique_lock lock(mutex_);
    running_low_.wait(lock, [&] { return cancelled_ || !is_ample(); });
  }

  /// Ends every rest, now and later.
  void cancel() {
    cancelled_ = true;
    wake();
  }

  bool leaves_time_for(Size image) const {
    // Unless the submit thread is held up, one ready slot only means that it has yet to wake.
    return (ready_ - (held_up_ ? 0 : 1)) * pace_s_ > cost_of(image);
  }

 private:
  static constexpr Size kUsualImage{512};

  static double cost_of(Size image) {
    constexpr double kSecondsPerPixel = 20e-9;  // twice what a core of today takes
    constexpr double kWakeUpSeconds = 2e-3;
    return kSecondsPerPixel * static_cast<double>(image.area()) + kWakeUpSeconds;
  }

  bool is_ample() const { return ready_ * pace_s_ > cost_of(kUsualImage); }
  void wake() {
    const std::lock_guard lock(mutex_);  // so that it cannot fall between a check and its wait
    running_low_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable running_low_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> held_up_ = false;
  std::atomic<int> ready_ = 0;
  std::atomic<double> pace_s_ = 0;  // the recent time from one slot to the next
  Instant last_read_;
  std::size_t reads_ = 0;
};

}  // namespace pinfeed::detail
