#include "pinfeed/loader.h"

#include <mutex>
#include <stdexcept>
#include <utility>

#include "core/process.h"
#include "core/stopwatch.h"
#include "loader/error_log.h"
#include "loader/pipeline.h"
#include "loader/statistics.h"

namespace pinfeed {
namespace detail {

/// The consumer's side: which epoch runs, where it stands, and the pipeline that feeds it.
class LoaderState : public std::enable_shared_from_this<LoaderState> {
 public:
  LoaderState(std::shared_ptr<const Source> source, const Graph& graph, LoaderOptions options)
      : recipe(std::move(source), graph, std::move(options)),
        plant_(std::make_unique<Plant>(recipe)),
        errors_(recipe.options.max_errors.value_or(0)) {}

  const Recipe recipe;
  const Birthplace birthplace;

  /// `ticket` is the Epoch's own, and is under mutex_.
  std::optional<Batch> next(std::uint64_t& ticket, const std::function<void()>& while_waiting) {
    Stopwatch waiting;
    for (;;) {
      auto lock = lock_open();
      if (ticket == kEnded) return std::nullopt;
      if (ticket == 0) ticket = begin_epoch();
      if (ticket != ticket_) {
        throw std::logic_error("this iterator is stale: a newer one of its loader has started");
      }
      if (!running_) {
        ticket = kEnded;
        return std::nullopt;
      }
      // A cancelled pipeline may be stuck in a read, so it is waited for as a batch is.
      if (pipeline_ && pipeline_->cancelled() && !pipeline_->outbox()->has_threads())
        pipeline_.reset();
      if (!pipeline_) pipeline_ = std::make_unique<Pipeline>(*plant_, cursor_);
      const std::shared_ptr<Outbox> outbox = pipeline_->outbox();
      if (std::optional<Delivery> delivery = outbox->try_pop()) {
        const std::vector<std::string> warnings = deliver(*delivery, waiting.lap());
        lock.unlock();
        for (const std::string& warning : warnings) recipe.options.warn(warning);
        if (delivery->error) std::rethrow_exception(delivery->error);
        return std::move(delivery->batch);
      }
      lock.unlock();
      if (!outbox->wait_for_delivery(std::chrono::milliseconds(50)) && while_waiting) {
        while_waiting();
      }
    }
  }

  std::uint64_t epoch() const {
    const auto lock = lock_here();
    return running_ && !sought_ ? cursor_.epoch : next_start_.epoch;
  }

  void set_epoch(std::uint64_t epoch) {
    const auto lock = lock_here();
    next_start_ = {epoch, 0};
    sought_ = true;
  }

  LoaderStats stats() const {
    const auto lock = lock_here();
    LoaderStats stats = statistics_.summary(recipe.options.threads);
    if (plant_ && !recipe.options.device.is_host()) {
      stats.pinned_bytes = plant_->ring.depth() * plant_->ring.slot_bytes();
      stats.device_bytes =
          plant_->device_pool.usage().total_bytes() + plant_->scratch_pool.usage().total_bytes();
      if (plant_->ring.transfer() == Transfer::copy) stats.device_bytes += stats.pinned_bytes;
    }
    return stats;
  }

  std::vector<BadSample> errors() const {
    const auto lock = lock_here();
    return errors_.all();
  }

  void record_use(const Device& queue) {
    const auto lock = lock_open();
    plant_->device_pool.record_use(queue);
  }

  void close() {
    if (birthplace.forked()) return;
    std::unique_lock lock(mutex_);
    const bool from_inside = pipeline_ && pipeline_->runs_this_thread();
    auto tear_down = [self = shared_from_this(), plant = std::move(plant_),
                      pipeline = std::move(pipeline_)]() mutable {
      pipeline.reset();
      plant.reset();
    };
    lock.unlock();
    from_inside ? std::thread(std::move(tear_down)).detach()
                : tear_down();  // no thread joins itself
  }

 private:
  static constexpr std::uint64_t kEnded = UINT64_MAX;

  std::unique_lock<std::mutex> lock_here() const {
    if (birthplace.forked()) {
      throw std::logic_error("a loader cannot be used after a fork: make a new one in the child");
    }
    return std::unique_lock(mutex_);
  }

  std::unique_lock<std::mutex> lock_open() const {
    auto lock = lock_here();
    if (!plant_) throw std::logic_error("the loader is closed");
    return lock;
  }

  /// Returns the new epoch's ticket. Under mutex_.
  std::uint64_t begin_epoch() {
    if (pipeline_ && cursor_ != next_start_) pipeline_->cancel();
    cursor_ = next_start_;
    next_start_ = {cursor_.epoch + 1, 0};
    running_ = recipe.order.batches() > 0;
    sought_ = false;
    return ++ticket_;
  }

  /// Counts a batch, and returns its warnings. Under mutex_.
  std::vector<std::string> deliver(Delivery& delivery, double waited_s) {
    if (delivery.fatal) {
      pipeline_->cancel();  // the next call tries again from cursor_
    } else {
      cursor_ = delivery.span.next;
      running_ = !delivery.span.ends_epoch();
    }
    std::vector<std::string> warnings;
    try {
      errors_.add(delivery.replaced, warnings);
    } catch (const SampleError&) {
      delivery.error = std::current_exception();
    }
    if (!delivery.error) statistics_.add(delivery.stats, waited_s);
    return warnings;
  }

  // Everything below is under mutex_, which is never held while waiting for a batch or a thread.
  mutable std::mutex mutex_;
  std::unique_ptr<Plant> plant_;        // null once closed
  std::unique_ptr<Pipeline> pipeline_;  // unless it is cancelled, its next batch starts at cursor_
  Cursor cursor_;
  Cursor next_start_;         // of the next Epoch
  std::uint64_t ticket_ = 0;  // of the newest Epoch
  bool running_ = false;      // that Epoch has batches left
  bool sought_ = false;       // set_epoch() was called since it started
  Statistics statistics_;
  ErrorLog errors_;
};

}  // namespace detail

Epoch::Epoch(std::shared_ptr<detail::LoaderState> loader) : loader_(std::move(loader)) {}

std::optional<Batch> Epoch::next(const std::function<void()>& while_waiting) {
  return loader_->next(ticket_, while_waiting);
}

Loader::Loader(std::shared_ptr<const Source> source, const Graph& graph, LoaderOptions options)
    : state_(new detail::LoaderState(std::move(source), graph, std::move(options)),
             [](detail::LoaderState* state) {
               if (!state->birthplace.forked()) delete state;
             }) {}

Loader::~Loader() {  // NOLINT(bugprone-exception-escape)
  if (state_) state_->close();
}

Epoch Loader::next_epoch() { return Epoch(state_); }

std::size_t Loader::size() const { return state_->recipe.order.batches(); }

std::uint64_t Loader::epoch() const { return state_->epoch(); }

void Loader::set_epoch(std::uint64_t epoch) { state_->set_epoch(epoch); }

const LoaderOptions& Loader::options() const { return state_->recipe.options; }

LoaderStats Loader::stats() const { return state_->stats(); }

std::vector<BadSample> Loader::errors() const { return state_->errors(); }

std::string Loader::describe() const {
  const detail::Recipe& recipe = state_->recipe;
  const LoaderOptions& options = recipe.options;
  return detail::describe(recipe.views,
                          {options.device.info().name, recipe.sends_scans(),
                           options.decode != Decode::device, recipe.finishes_on_device});
}

void Loader::record_use(const Device& queue) { state_->record_use(queue); }

void Loader::close() { state_->close(); }

}  // namespace pinfeed
