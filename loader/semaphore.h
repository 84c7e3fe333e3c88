#pragma once

#include <semaphore.h>

namespace pinfeed::detail {

/// POSIX's, because libstdc++ 12's std::counting_semaphore can lose a wake-up.
class Semaphore {
 public:
  explicit Semaphore(unsigned count = 0) { sem_init(&count_, 0, count); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { sem_destroy(&count_); }

  void release() { sem_post(&count_); }
  void acquire() {
    while (sem_wait(&count_) != 0) {  // a signal interrupted it
    }
  }

 private:
  sem_t count_{};
};

}  // namespace pinfeed::detail
