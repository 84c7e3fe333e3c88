#include "loader/rows/worker_pool.h"

namespace pinfeed::detail {

WorkerPool::WorkerPool(const Recipe& recipe) {
  while (workers_.size() < recipe.options.threads) workers_.emplace_back(recipe);
}

WorkerPool::Lendable* WorkerPool::take(std::size_t usual) {
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    if (Lendable& each = workers_[(usual + i) % workers_.size()]; each.take()) return &each;
  }
  return nullptr;
}

void WorkerPool::serve(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) return;
  Request& request = *waiting_.front();
  waiting_.pop_front();
  --waiters_;
  lock.unlock();
  try {
    request.work(worker);
  } catch (...) {
    request.error = std::current_exception();
  }
  lock.lock();
  request.done = true;
  request.finished.notify_one();  // under the lock: its owner destroys it on waking
}

void WorkerPool::Loan::run(const Work& work) {
  if (taken_ == nullptr) taken_ = pool_.take(usual_);
  if (taken_ == nullptr) {
    Request request{work};
    std::unique_lock lock(pool_.mutex_);
    pool_.waiting_.push_back(&request);
    ++pool_.waiters_;
    taken_ = pool_.take(usual_);
    if (taken_ == nullptr) {
      request.finished.wait(lock, [&] { return request.done; });
      if (request.error) std::rethrow_exception(request.error);
      return;
    }
    pool_.waiting_.pop_back();
    --pool_.waiters_;
  }
  work(taken_->worker);
}

WorkerPool::Loan::~Loan() {
  if (taken_ == nullptr) return;
  do {
    while (pool_.waiters_ != 0) pool_.serve(taken_->worker);
    taken_->is_taken = false;
  } while (pool_.waiters_ != 0 && taken_->take());
}

}  // namespace pinfeed::detail
