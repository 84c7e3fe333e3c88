#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

namespace pinfeed::detail {

/// If set, a thread that waits for an index calls this often. It throws to give up.
inline thread_local std::function<void()> poll_for_interrupt;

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
