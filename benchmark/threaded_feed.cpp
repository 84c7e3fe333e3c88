#include "benchmark/threaded_feed.h"

#include <utility>

namespace pinfeed::bench {

ThreadedFeed::ThreadedFeed(std::vector<Work> threads, std::size_t batch_size,
                           std::size_t items_at_once)
    : batch_size_(batch_size),
      items_at_once_(items_at_once),
      prefetch_(3 + 2 * threads.size() * items_at_once / batch_size) {
  for (Work& work : threads) {
    threads_.emplace_back(
        [this, work = std::move(work)](const std::stop_token& stop) { run(stop, work); });
  }
}

ThreadedFeed::~ThreadedFeed() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

std::size_t ThreadedFeed::next() {
  std::unique_lock lock(mutex_);
  batch_ready_.wait(lock, [&] { return error_ || finished_ >= delivered_ + batch_size_; });
  if (error_) std::rethrow_exception(error_);
  delivered_ += batch_size_;
  room_.notify_all();
  return batch_size_;
}

void ThreadedFeed::run(const std::stop_token& stop, const Work& work) try {
  const auto has_room = [&] { return started_ < delivered_ + prefetch_ * batch_size_; };
  std::unique_lock lock(mutex_);
  while (room_.wait(lock, stop, has_room) && !stop.stop_requested()) {
    const std::size_t first = std::exchange(started_, started_ + items_at_once_);
    lock.unlock();
    for (std::size_t i = 0; i < items_at_once_; ++i) work(first + i);
    lock.lock();
    finished_ += items_at_once_;
    if (finished_ % batch_size_ < items_at_once_) batch_ready_.notify_one();
  }
} catch (...) {
  const std::lock_guard lock(mutex_);
  error_ = std::current_exception();
  batch_ready_.notify_one();
}

}  // namespace pinfeed::bench
