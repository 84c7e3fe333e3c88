#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <mutex>

namespace pinfeed::detail {

/// How many more threads it takes to hide the time that reads block. By Little's law that is the
/// decoder threads times a sample's blocked time over its working time. Safe on any thread.
class ReadDemand {
 public:
  ReadDemand(std::size_t threads, std::size_t most) : threads_(threads), most_(most) {}

  /// Takes one sample's times, and returns the demand. It costs nothing while no read blocks.
  std::size_t note(double blocked_s, double working_s) {
    if (blocked_s == 0 && !watching_) return 0;
    constexpr double kMemory = 32;  // samples
    constexpr double kMargin = 2;   // for reads that are slower than the mean
    const std::lock_guard lock(mutex_);
    // One thread that lost its core for a while is not slow storage.
    blocked_s_ += (std::min(blocked_s, 8 * blocked_s_ + 1e-3) - blocked_s_) / kMemory;
    working_s_ = watching_ ? working_s_ + (working_s - working_s_) / kMemory : working_s;
    const double ratio = blocked_s_ / std::max(working_s_, 1e-6);
    watching_ = ratio > 0.01;
    const double needed = ratio < 0.1 || blocked_s_ < 50e-6
                              ? 0
                              : std::ceil(kMargin * ratio * static_cast<double>(threads_));
    const auto wanted = static_cast<std::size_t>(std::min(needed, static_cast<double>(most_)));
    if (wanted > wanted_) grew_.notify_all();
    return wanted_ = wanted;
  }

  /// Sleeps while added thread number `added` is not needed.
  void wait_until_needed(std::size_t added) {
    std::unique_lock lock(mutex_);
    grew_.wait(lock, [&] { return cancelled_ || added < wanted_; });
  }

  /// Ends every wait, now and later.
  void cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    grew_.notify_all();
  }

 private:
  const std::size_t threads_;
  const std::size_t most_;
  std::atomic<bool> watching_ = false;
  std::mutex mutex_;
  std::condition_variable grew_;
  double blocked_s_ = 0;  // under mutex_, as is all below; recent means
  double working_s_ = 0;
  std::size_t wanted_ = 0;
  bool cancelled_ = false;
};

}  // namespace pinfeed::detail
