#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "loader/worker.h"

namespace pinfeed::detail {

/// One Worker for each of the loader's `threads`. A thread needs one only after its read, so
/// however many wait for storage, no more than that decode. If none is free, a thread that has one
/// does the work instead: handing the worker over would leave a core idle until the other thread
/// woke.
class WorkerPool {
 public:
  using Work = std::function<void(Worker&)>;

  explicit WorkerPool(const Recipe& recipe);

  /// One thread's dealings with the pool for one sample.
  class Loan {
   public:
    /// It takes worker number `usual` if that is free, whose memory is in this core's cache.
    Loan(WorkerPool& pool, std::size_t usual) : pool_(pool), usual_(usual) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    /// If it got a worker, it first does all the work that is waiting.
    ~Loan();

    /// Returns when `work` is done, on this thread or another, and throws what it threw.
    void run(const Work& work);

   private:
    WorkerPool& pool_;
    std::size_t usual_;
    Worker* worker_ = nullptr;
  };

 private:
  struct Request {
    const Work& work;
    std::exception_ptr error{};
    bool done = false;  // under mutex_
    std::condition_variable finished{};
  };

  std::deque<Worker> workers_;
  std::mutex mutex_;
  // Both are under mutex_, and one of them is always empty.
  std::vector<Worker*> free_;
  std::deque<Request*> waiting_;
};

}  // namespace pinfeed::detail
