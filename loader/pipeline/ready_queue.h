#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>

#include "core/stopwatch.h"
#include "loader/order/order.h"
#include "loader/stats/counts.h"
#include "loader/stats/stage_times.h"

namespace pinfeed::detail {

/// The most batches that have left the ring and not reached the consumer. A device needs one
/// uploading and one on each lane.
constexpr std::size_t kMostBatchesAhead = 3;

/// A finished batch, or the error that takes its place.
struct Delivery {
  Span span{};
  Batch batch{};
  std::exception_ptr error{};
  /// The error is the pipeline's own, and nothing follows it.
  bool fatal = false;
  std::vector<BadSample> replaced{};
  /// Each warning, with the index of the first sample that it is about.
  std::map<std::string, std::size_t> warnings{};
  Counts counts{};
  StageTimes times{};
  Instant ready{};
};

/// Where finished batches wait for the consumer.
class ReadyQueue {
 public:
  void push(Delivery delivery) {
    const std::lock_guard lock(mutex_);
    if (!closed_) waiting_.push_back(std::move(delivery));
    changed_.notify_all();
  }

  std::optional<Delivery> try_pop() {
    const std::lock_guard lock(mutex_);
    if (!has_delivery()) return std::nullopt;
    Delivery delivery = std::move(waiting_.front());
    waiting_.pop_front();
    changed_.notify_all();
    return delivery;
  }

  std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return waiting_.size();
  }

  /// Waits for a delivery, or for the last of the pipeline's threads to leave. False if the time
  /// runs out.
  bool wait_for_delivery(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout, [&] { return threads_ == 0 || has_delivery(); });
  }

  /// close() ends this wait too.
  void wait_until_below(std::size_t size) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_.size() < size; });
  }

  /// Drops what is waiting, and whatever comes later.
  void close() {
    std::deque<Delivery> dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(waiting_);
    closed_ = true;
    changed_.notify_all();
  }

  /// While the queue is held, the consumer gets no batch.
  void hold(bool held) {
    const std::lock_guard lock(mutex_);
    held_ = held;
    changed_.notify_all();
  }

  bool is_held() const {
    const std::lock_guard lock(mutex_);
    return held_;
  }

  void count_thread(int change) {
    const std::lock_guard lock(mutex_);
    threads_ += change;
    changed_.notify_all();
  }
  bool has_threads() const {
    const std::lock_guard lock(mutex_);
    return threads_ != 0;
  }

 private:
  bool has_delivery() const { return !held_ && !waiting_.empty(); }

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Delivery> waiting_;  // under mutex_
  int threads_ = 0;               // under mutex_
  bool closed_ = false;           // under mutex_
  bool held_ = false;             // under mutex_
};

}  // namespace pinfeed::detail
