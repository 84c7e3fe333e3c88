#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "loader/reader.h"
#include "loader/semaphore.h"
#include "loader/worker.h"

namespace pinfeed::detail {

/// One Worker for each of the loader's `threads`. A thread borrows one after its read, so however
/// many wait for storage, no more than that decode.
class WorkerPool {
  struct alignas(128) Seat {
    Seat(const Recipe& recipe, BufferPool& host_pool) : worker(recipe, host_pool) {}
    std::atomic<bool> taken = false;
    Worker worker;  // belongs to whoever set `taken`
  };

 public:
  WorkerPool(const Recipe& recipe, BufferPool& host_pool) : free_(recipe.options.threads) {
    while (seats_.size() < recipe.options.threads) seats_.emplace_back(recipe, host_pool);
  }

  class Loan {
   public:
    /// Waits for a worker, and takes number `usual` if it is free: its memory is in this core's
    /// cache.
    Loan(WorkerPool& pool, std::size_t usual) : pool_(pool) {
      pool.free_.acquire();
      do {
        seat_ = &pool.seats_[usual++ % pool.seats_.size()];
      } while (seat_->taken.exchange(true));
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      seat_->taken = false;
      pool_.free_.release();
    }
    Worker* operator->() const { return &seat_->worker; }

   private:
    WorkerPool& pool_;
    Seat* seat_;
  };

 private:
  std::deque<Seat> seats_;
  Semaphore free_;
};

}  // namespace pinfeed::detail
