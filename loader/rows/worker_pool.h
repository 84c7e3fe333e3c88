#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

#include "loader/rows/worker.h"

namespace pinfeed::detail {

/// One Worker for each of the loader's `threads`. A thread needs one only after its read, so
/// however many wait for storage, no more than that decode. If none is free, a thread that has one
/// does the work instead: handing the worker over would leave a core idle until the other thread
/// woke.
class WorkerPool {
  struct alignas(64) Lendable {
    explicit Lendable(const Recipe& recipe) : worker(recipe) {}
    bool take() { return !is_taken && !is_taken.exchange(true); }

    std::atomic<bool> is_taken = false;
    Worker worker;  // for the thread that took it
  };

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
    Lendable* taken_ = nullptr;
  };

 private:
  struct Request {
    const Work& work;
    std::exception_ptr error{};
    bool done = false;  // under mutex_
    std::condition_variable finished{};
  };

  /// Null if none is free.
  Lendable* take(std::size_t usual);
  /// Does the oldest request, if there is one.
  void serve(Worker& worker);

  // While nobody waits, no lock is taken: with samples of a few microseconds, threads would queue
  // for it. A thread counts itself in `waiters_` before its last look for a worker, and one that
  // frees a worker looks at `waiters_` afterwards, so at least one of them sees the other.
  std::deque<Lendable> workers_;
  std::mutex mutex_;
  std::atomic<std::size_t> waiters_ = 0;  // changes under mutex_
  std::deque<Request*> waiting_;          // under mutex_
};

}  // namespace pinfeed::detail
