#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "benchmark/feed.h"

namespace pinfeed::bench {

/// Threads that each do one small job again and again. Its batches are only a count: any
/// `batch_size` finished items make one.
class ThreadedFeed final : public Feed {
 public:
  /// Does the item at a position. Each thread has its own.
  using Work = std::function<void(std::size_t)>;

  /// A thread takes `items_at_once` each time that it takes the lock.
  ThreadedFeed(std::vector<Work> threads, std::size_t batch_size, std::size_t items_at_once);
  ~ThreadedFeed() override;

  std::size_t next() override;
  std::size_t prefetch() const override { return prefetch_; }

 private:
  void run(const std::stop_token& stop, const Work& work);

  const std::size_t batch_size_;
  const std::size_t items_at_once_;
  const std::size_t prefetch_;

  std::mutex mutex_;  // guards the counts of items and the error
  std::size_t started_ = 0, finished_ = 0, delivered_ = 0;
  std::exception_ptr error_;
  std::condition_variable_any room_;
  std::condition_variable batch_ready_;
  std::vector<std::jthread> threads_;  // last, so that they end before the rest does
};

}  // namespace pinfeed::bench
