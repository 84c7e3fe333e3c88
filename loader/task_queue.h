#pragma once

#include <semaphore.h>

#include <boost/lockfree/queue.hpp>
#include <cstddef>

namespace pinfeed::detail {

struct Job;

/// One sample of a job. With no job, it tells a thread to end.
struct Task {
  Job* job = nullptr;
  std::size_t sample = 0;
};

/// First in, first out, with no lock to fight over. The semaphore counts the tasks, so that an idle
/// thread sleeps. It is POSIX's: libstdc++ 12's std::counting_semaphore can lose a wake-up.
class TaskQueue {
 public:
  /// With at most `capacity` tasks waiting, nothing is allocated after this.
  explicit TaskQueue(std::size_t capacity) : tasks_(capacity) { sem_init(&count_, 0, 0); }
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;
  ~TaskQueue() { sem_destroy(&count_); }

  void push(Task task) {
    tasks_.push(task);
    sem_post(&count_);
  }

  Task pop() {
    while (sem_wait(&count_) != 0) {  // a signal interrupted it
    }
    Task task;
    tasks_.pop(task);
    return task;
  }

 private:
  boost::lockfree::queue<Task> tasks_;
  sem_t count_{};
};

}  // namespace pinfeed::detail
