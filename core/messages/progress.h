#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace pinfeed::detail {

/// If set, all long work that this thread waits for calls it often. It throws to give up.
inline thread_local std::function<void()> on_progress;

/// One line on standard error, if that is a terminal. It erases itself at the end.
class ProgressLine {
 public:
  /// It stays hidden for work that takes less than `delay`.
  explicit ProgressLine(std::chrono::milliseconds delay = {});
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  /// Calls on_progress, and draws at most ten times a second. `share` runs from 0 to 1.
  void show(double share, std::string_view label);
  void erase();

 private:
  bool visible_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

/// Long work on several threads, with a line on the terminal once it has taken half a second.
class Progress {
 public:
  /// The line is `title` and the share of `total` that is done.
  Progress(std::string title, std::uint64_t total) : title_(std::move(title)), total_(total) {}

  /// Runs task(0) to task(count - 1). If some fail, it throws what the first of those threw.
  void run(std::size_t count, const std::function<void(std::size_t)>& task);
  /// For tasks. It throws if the run was interrupted, to end them early.
  void advance(std::uint64_t amount);

 private:
  std::string title_;
  std::uint64_t total_;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace pinfeed::detail
