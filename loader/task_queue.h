#pragma once

#include <boost/lockfree/queue.hpp>
#include <cstddef>

#include "loader/semaphore.h"

namespace pinfeed::detail {

struct Job;

/// One sample of a job. With no job, it tells a thread to end.
struct Task {
  Job* job = nullptr;
  std::size_t sample = 0;
};

/// First in, first out, with no lock to fight over. The semaphore counts the tasks, so that an idle
/// thread sleeps.
class TaskQueue {
 public:
  /// With at most `capacity` tasks waiting, nothing is allocated after this.
  explicit TaskQueue(std::size_t capacity) : tasks_(capacity) {}

  void push(Task task) {
    tasks_.push(task);
    count_.release();
  }

  Task pop() {
    count_.acquire();
    Task task;
    tasks_.pop(task);
    return task;
  }

 private:
  boost::lockfree::queue<Task> tasks_;
  Semaphore count_;
};

}  // namespace pinfeed::detail
