#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "loader/recipe/recipe.h"

namespace pinfeed::detail {

/// Gives each epoch's Order, for the seed that holds now. Safe on any thread.
class Orders {
 public:
  explicit Orders(const Recipe& recipe) : recipe_(recipe), seed_(recipe.options.seed) {}

  /// Null if an external sampler has not given it.
  std::shared_ptr<const Order> of(std::uint64_t epoch) const {
    const std::lock_guard lock(mutex_);
    const auto given = given_.find(epoch);
    if (recipe_.sampling.is_external() && given == given_.end()) return nullptr;
    return std::make_shared<Order>(recipe_.sampling, recipe_.options, seed_, epoch,
                                   given == given_.end() ? nullptr : given->second);
  }

  /// Sleeps until the epoch is given. Null once `stopping` is set and wake() is called.
  std::shared_ptr<const Order> wait_for(std::uint64_t epoch, const std::atomic<bool>& stopping) {
    while (!stopping) {
      if (auto order = of(epoch)) return order;
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return stopping || given_.contains(epoch); });
    }
    return nullptr;
  }

  void wake() {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  /// These two return whether what has been prefetched may now be wrong.
  bool set_seed(std::uint64_t seed) {
    const std::lock_guard lock(mutex_);
    return std::exchange(seed_, seed) != seed;
  }
  bool give(std::uint64_t epoch, GivenOrder order) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const GivenOrder>& held = given_[epoch];
    if (held && *held == order) return false;
    changed_.notify_all();
    return std::exchange(held, std::make_shared<GivenOrder>(std::move(order))) != nullptr;
  }

  void forget_before(std::uint64_t epoch) {
    const std::lock_guard lock(mutex_);
    given_.erase(given_.begin(), given_.lower_bound(epoch));
  }

 private:
  const Recipe& recipe_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t seed_;                                                // under mutex_
  std::map<std::uint64_t, std::shared_ptr<const GivenOrder>> given_;  // under mutex_
};

}  // namespace pinfeed::detail
