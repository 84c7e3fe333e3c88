#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>

namespace pinfeed::detail {

struct Job;

/// One row of a job. With no job, it tells a thread to end.
struct Task {
  Job* job = nullptr;
  std::size_t row = 0;
};

/// Hands out the rows of jobs, first in, first out. A thread takes the lock once for each job, and
/// counts its rows off an atomic number.
class TaskQueue {
  struct Rows {
    Job* job;
    std::size_t count;
    std::atomic<std::size_t> next = 0;
  };

 public:
  /// A thread's place in the queue. It does not keep the job alive.
  using Place = std::shared_ptr<Rows>;

  void push(Job& job, std::size_t rows) {
    const Place added(new Rows{&job, rows});
    std::unique_lock lock(mutex_);
    jobs_.push_back(added);
    const std::size_t to_wake = std::min(rows, sleepers_);
    lock.unlock();
    for (std::size_t i = 0; i < to_wake; ++i) changed_.notify_one();
  }

  /// The threads end once every row is taken.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  Task pop(Place& place) {
    for (;;) {
      if (place) {
        if (const std::size_t row = place->next++; row < place->count) return {place->job, row};
      }
      std::unique_lock lock(mutex_);
      if (!jobs_.empty() && jobs_.front() == place) jobs_.pop_front();
      ++sleepers_;
      changed_.wait(lock, [&] { return closed_ || !jobs_.empty(); });
      --sleepers_;
      if (jobs_.empty()) return {};
      place = jobs_.front();
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  // These are under mutex_.
  std::deque<Place> jobs_;
  std::size_t sleepers_ = 0;
  bool closed_ = false;
};

}  // namespace pinfeed::detail
