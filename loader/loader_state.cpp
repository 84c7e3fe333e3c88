#include "loader/loader_state.h"

#include <malloc.h>
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/messages/warnings.h"
#include "core/stopwatch.h"
#include "core/system/epochs.h"
#include "sources/stored_source.h"

namespace pinfeed::detail {
namespace {

constexpr std::chrono::milliseconds kPollInterval(50);

/// A server's failure dooms every batch that is on its way, and none of them may be skipped.
bool is_outage(const std::exception_ptr& error, const Source& source) try {
  if (error) std::rethrow_exception(error);
  return false;
} catch (const SourceError&) {
  return SampleLocator(source).needs_fetching_ahead();
} catch (...) {
  return false;
}

}  // namespace

LoaderState::LoaderState(std::shared_ptr<const Source> source, const Graph& graph,
                         LoaderOptions options)
    : recipe(std::move(source), graph, std::move(options)),
      orders_(recipe),
      resources_(std::make_unique<Resources>(recipe, tracer_)),
      next_seed_(recipe.options.seed),
      errors_(recipe.options.max_errors.value_or(0)) {}

std::optional<Epoch::Taken> LoaderState::take(std::uint64_t& ticket, bool for_ever,
                                              const std::function<void()>& while_waiting) {
  Stopwatch waiting;
  for (;;) {
    auto lock = lock_open();
    if (ticket == kEnded) {
      unlock_and_warn(lock);
      return std::nullopt;
    }
    if (ticket == 0) ticket = begin_epoch();
    if (ticket != ticket_) {
      throw std::logic_error("this iterator is stale: a newer one of its loader has started");
    }
    if (!running_) {
      if (for_ever && !recipe.sampling.is_external() && orders_.of(0)->batches() == 0) {
        throw std::logic_error(
            "repeat() would never give a batch: the only one is short, and dropped");
      }
      ticket = for_ever ? 0 : kEnded;
      continue;
    }
    if (taken_) {
      Epoch::Taken taken{taken_->batch, batches_taken_};
      waited_s_ = waiting.lap();
      unlock_and_warn(lock);
      return taken;
    }
    // A cancelled pipeline may be stuck in a read, so it is waited for as a batch is.
    if (pipeline_ && pipeline_->cancelled() && !pipeline_->ready_queue()->has_threads())
      pipeline_.reset();
    if (!pipeline_) {
      statistics_.note_cold_start();
      pipeline_ = std::make_unique<Pipeline>(*resources_, orders_, cursor_);
    }
    const std::shared_ptr<ReadyQueue> ready_queue = pipeline_->ready_queue();
    if (std::optional<Delivery> delivery = ready_queue->try_pop()) {
      note_samples(*delivery);
      if (delivery->error) {
        move_past(*delivery);
        unlock_and_warn(lock);
        std::rethrow_exception(delivery->error);
      }
      taken_ = std::move(delivery);
      ++batches_taken_;
      continue;
    }
    lock.unlock();
    if (!ready_queue->wait_for_delivery(kPollInterval) && while_waiting) while_waiting();
  }
}

bool LoaderState::confirm(std::uint64_t number) {
  const auto lock = lock_here();
  if (!taken_ || number != batches_taken_) return false;
  move_past(*taken_);
  statistics_.add(*taken_, waited_s_);
  taken_.reset();
  return true;
}

void LoaderState::unlock_and_warn(std::unique_lock<std::mutex>& lock) {
  const std::vector<std::string> warnings = std::exchange(warnings_, {});
  lock.unlock();
  for (const std::string& warning : warnings) recipe.options.warn(warning);
}

std::uint64_t LoaderState::begin_epoch() {
  const std::shared_ptr<const Order> order = orders_.of(next_start_.epoch);
  if (!order) throw std::logic_error(text("set_order has not given epoch ", next_start_.epoch));
  order->require_position(next_start_.position);
  ++epochs_begun;
  if (const std::uint64_t over = next_start_.position % order->world_size;
      over != 0 && recipe.sampling.is_external()) {
    next_start_.position -= over;
    warnings_.push_back(text("the sampler shards the epoch itself, so at this world size ", over,
                             " sample(s) from before the checkpoint come again"));
  }
  const bool reseeded = orders_.set_seed(next_seed_);
  if (pipeline_ && (reseeded || taken_ || cursor_ != next_start_)) pipeline_->cancel();
  taken_.reset();
  cursor_ = next_start_;
  next_start_ = {cursor_.epoch + 1, 0};
  orders_.forget_before(cursor_.epoch);
  running_ = order->has_step_at(cursor_);
  sought_ = false;
  if (!recipe.sampling.is_random() && order->pads_from(cursor_.position) &&
      std::ranges::count(recipe.options.fields, "valid") == 0 &&
      !std::exchange(warned_of_padding_, true)) {
    warnings_.emplace_back(
        "this loader pads its last batch with repeated samples, which an evaluation would count "
        "twice; add \"valid\" to fields to tell them apart");
  }
  if (order->batches() == 0 && !recipe.sampling.is_external() &&
      !std::exchange(warned_of_no_batch_, true)) {
    warnings_.push_back(text("an epoch has no batch: this rank's share",
                             recipe.sampling.buckets() != nullptr ? " of each bucket" : "",
                             " is less than batch_size, ", recipe.options.batch_size,
                             ", and last_batch is \"drop\""));
  }
  if (const StoredSource* stored = StoredSource::of_any_part(*recipe.source);
      stored != nullptr && recipe.sampling.is_random() && recipe.sampling.block_window() == 0 &&
      !std::exchange(warned_of_random_reads_, true)) {
    if (std::string advice = stored->random_read_advice(); !advice.empty()) {
      warnings_.push_back(std::move(advice));
    }
  }
  // The pipeline may still be waiting for an empty epoch's order, which is soon forgotten.
  if (!running_ && pipeline_) pipeline_->cancel();
  if (pipeline_) pipeline_->begin_epoch(cursor_.epoch);
  return ++ticket_;
}

void LoaderState::move_past(const Delivery& delivery) {
  if (delivery.fatal || is_outage(delivery.error, *recipe.source)) {
    pipeline_->cancel();  // the next call tries again from cursor_
  } else {
    cursor_ = delivery.span.next;
    running_ = !delivery.span.ends_epoch();
  }
}

void LoaderState::note_samples(Delivery& delivery) {
  if (resources_->cached) {
    for (std::string& warning : resources_->cached->cache().take_warnings())
      warnings_.push_back(std::move(warning));
  }
  for (const auto& [warning, index] : delivery.warnings) {
    constexpr std::size_t kMostWarnings = 100;
    if (warned_of_.size() == kMostWarnings || !warned_of_.insert(warning).second) continue;
    warnings_.push_back(warning_about(recipe.source->name(index), warning));
  }
  try {
    errors_.add(delivery.replaced, warnings_);
  } catch (const SampleError&) {
    delivery.error = std::current_exception();
  }
}

std::size_t LoaderState::size() const {
  const std::shared_ptr<const Order> order = orders_.of(epoch());
  return order ? order->batches() : 0;
}

std::uint64_t LoaderState::epoch() const {
  const auto lock = lock_here();
  return place().epoch;
}

std::uint64_t LoaderState::upcoming_epoch() const {
  const auto lock = lock_here();
  return next_start_.epoch;
}

void LoaderState::set_epoch(std::uint64_t epoch) {
  const auto lock = lock_here();
  if (next_start_.epoch != epoch) next_start_ = {epoch, 0};  // else a loaded position is kept
  sought_ = true;
}

void LoaderState::set_order(std::uint64_t epoch, GivenOrder order) {
  recipe.sampling.check(order);
  const auto lock = lock_here();
  if (!running_ && epoch == next_start_.epoch && !orders_.of(epoch)) statistics_.note_cold_start();
  if (orders_.give(epoch, std::move(order)) && pipeline_) pipeline_->cancel();
}

Fingerprint LoaderState::fingerprint() {
  auto lock = lock_here();
  if (fingerprint_) return *fingerprint_;
  lock.unlock();  // it reads samples
  Fingerprint made = Fingerprint::of(recipe);
  if (!made.is_whole) return made;
  lock.lock();
  return fingerprint_.emplace(std::move(made));
}

std::string LoaderState::state_dict() {
  const Fingerprint known = fingerprint();
  const auto lock = lock_here();
  return Checkpoint{next_seed_, place()}.to_json(known);
}

void LoaderState::load_state_dict(std::string_view json) {
  const Checkpoint checkpoint = Checkpoint::from_json(json, fingerprint());
  if (!recipe.sampling.is_external()) orders_.of(0)->require_position(checkpoint.next.position);
  const auto lock = lock_here();
  next_seed_ = checkpoint.seed;
  next_start_ = checkpoint.next;
  sought_ = true;
}

LoaderStats LoaderState::stats() const {
  const auto lock = lock_here();
  LoaderStats stats = statistics_.summary();
  stats.cache_bytes = resources_ && resources_->cached ? resources_->cached->cache().used_bytes()
                                                       : cache_bytes_at_close_;
  if (resources_ && !recipe.options.device.is_host()) {
    stats.pinned_bytes = resources_->ring.depth() * resources_->ring.slot_bytes();
    stats.device_bytes = resources_->device_pool.usage().total_bytes() +
                         resources_->scratch_pool.usage().total_bytes();
    if (resources_->ring.transfer() == Transfer::copy) stats.device_bytes += stats.pinned_bytes;
  }
  return stats;
}

std::string LoaderState::report() const {
  const auto lock = lock_here();
  return statistics_.report();
}

Tracer& LoaderState::tracer() {
  const auto lock = lock_here();
  return tracer_;
}

std::vector<BadSample> LoaderState::errors() const {
  const auto lock = lock_here();
  return errors_.all();
}

void LoaderState::record_use(const Device& queue) {
  const auto lock = lock_open();
  resources_->device_pool.record_use(queue);
}

bool LoaderState::rest() {
  auto lock = lock_here();
  if (!pipeline_ || taken_) return !pipeline_;
  pipeline_->cancel();
  const std::shared_ptr<ReadyQueue> ready_queue = pipeline_->ready_queue();
  lock.unlock();
  if (!ready_queue->wait_for_delivery(std::chrono::seconds(1))) return false;  // a read is stuck
  lock.lock();
  if (!pipeline_ || pipeline_->ready_queue() != ready_queue) return !pipeline_;
  pipeline_.reset();
  resources_->host_pool.trim();
  resources_->device_pool.trim();
  malloc_trim(0);
  return true;
}

void LoaderState::close(const std::function<void()>& while_waiting) {
  if (fork_guard.forked()) return;
  std::unique_lock lock(mutex_);
  taken_.reset();
  if (resources_ && resources_->cached)
    cache_bytes_at_close_ = resources_->cached->cache().used_bytes();
  Pipeline* const running = pipeline_.get();
  auto tear_down = [self = shared_from_this(), resources = std::move(resources_),
                    pipeline = std::move(pipeline_)]() mutable {
    pipeline.reset();
    resources.reset();
  };
  lock.unlock();
  if (running != nullptr) {
    running->cancel();
    // No thread joins itself.
    if (running->runs_this_thread()) return std::thread(std::move(tear_down)).detach();
    try {
      while (while_waiting && !running->ready_queue()->wait_for_delivery(kPollInterval))
        while_waiting();
    } catch (...) {
      std::thread(std::move(tear_down)).detach();
      throw;
    }
  }
  tear_down();
}

std::unique_lock<std::mutex> LoaderState::lock_here() const {
  if (fork_guard.forked()) {
    throw std::logic_error("a loader cannot be used after a fork: make a new one in the child");
  }
  return std::unique_lock(mutex_);
}

std::unique_lock<std::mutex> LoaderState::lock_open() const {
  auto lock = lock_here();
  if (!resources_) throw std::logic_error("the loader is closed");
  return lock;
}

}  // namespace pinfeed::detail
