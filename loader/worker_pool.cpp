#include "loader/worker_pool.h"

#include <algorithm>

namespace pinfeed::detail {

WorkerPool::WorkerPool(const Recipe& recipe) {
  while (workers_.size() < recipe.options.threads) {
    free_.push_back(&workers_.emplace_back(recipe));
  }
}

void WorkerPool::Loan::run(const Work& work) {
  if (worker_ == nullptr) {
    std::unique_lock lock(pool_.mutex_);
    std::vector<Worker*>& free = pool_.free_;
    if (free.empty()) {
      Request request{work};
      pool_.waiting_.push_back(&request);
      request.finished.wait(lock, [&] { return request.done; });
      if (request.error) std::rethrow_exception(request.error);
      return;
    }
    const auto chosen =
        std::find(free.begin(), free.end() - 1, &pool_.workers_[usual_ % pool_.workers_.size()]);
    worker_ = *chosen;
    free.erase(chosen);
  }
  work(*worker_);
}

WorkerPool::Loan::~Loan() {
  if (worker_ == nullptr) return;
  std::unique_lock lock(pool_.mutex_);
  while (!pool_.waiting_.empty()) {
    Request& request = *pool_.waiting_.front();
    pool_.waiting_.pop_front();
    lock.unlock();
    try {
      request.work(*worker_);
    } catch (...) {
      request.error = std::current_exception();
    }
    lock.lock();
    request.done = true;
    request.finished.notify_one();  // under the lock: its owner destroys it on waking
  }
  pool_.free_.push_back(worker_);
}

}  // namespace pinfeed::detail
