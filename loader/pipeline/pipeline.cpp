#include "loader/pipeline/pipeline.h"

#include <pthread.h>

#include <algorithm>
#include <deque>

#include "core/messages/progress.h"

namespace pinfeed::detail {
namespace {

thread_local const Pipeline* pipeline_of_this_thread = nullptr;
thread_local std::uint32_t number_of_this_thread = 0;  // among the decoder threads

}  // namespace

Pipeline::Pipeline(Resources& resources, Orders& orders, Cursor start)
    : resources_(resources),
      orders_(orders),
      workers_(resources.recipe),
      read_demand_(resources.recipe.options.threads, resources.recipe.options.readers),
      fetch_ahead_(resources.recipe, resources.cached.get()) {
  const LoaderOptions& options = resources.recipe.options;
  decoders_.reserve(options.threads + options.readers);
  resources.early_reads.restart(start.epoch);
  const Placement& placement = resources.recipe.placement;
  const bool shares_work = placement.host_helps && !placement.host_only;
  always_on_ = shares_work ? std::max<std::size_t>(default_threads() / 2, 2) : options.threads;
  try {
    add_decoders(options.threads);
    submitter_ = start_thread("pinfeed-submit", [this] { submit(); });
    scheduler_ =
        start_thread("pinfeed-order", [this, start = std::move(start)] { schedule(start); });
  } catch (...) {
    stop();
    throw;
  }
}

Pipeline::~Pipeline() { stop(); }

std::thread Pipeline::start_thread(const char* name, std::function<void()> body) {
  ready_queue_->count_thread(+1);
  try {
    return std::thread([this, name, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      pipeline_of_this_thread = this;
      on_progress = [this] {  // so that no wait for storage outlasts the pipeline
        if (stopping_) throw Error("the loader has stopped reading");
      };
      body();
      ready_queue_->count_thread(-1);
    });
  } catch (...) {
    ready_queue_->count_thread(-1);
    throw;
  }
}

void Pipeline::add_decoders(std::size_t total) {
  const std::lock_guard lock(hiring_);
  while (!dismissed_ && decoders_.size() < total) {
    const std::size_t number = decoders_.size();
    decoders_.push_back(start_thread("pinfeed-decode", [this, number] { decode(number); }));
  }
}

bool Pipeline::runs_this_thread() const { return pipeline_of_this_thread == this; }

void Pipeline::begin_epoch(std::uint64_t epoch) {
  if (cancelled()) return;
  if (ready_queue_->is_held()) return cancel();  // the last check may be stuck in the storage
  std::vector<EarlyReads::Read> reads = resources_.early_reads.begin(epoch);
  if (reads.empty()) return;
  if (checker_.joinable()) checker_.join();
  ready_queue_->hold(true);
  try {
    checker_ = start_thread("pinfeed-check", [this, reads = std::move(reads)] {
      const LoaderOptions& options = resources_.recipe.options;
      try {
        if (resources_.early_reads.has_changed(reads, options.threads + options.readers, stopping_))
          cancel();
      } catch (...) {  // reading the samples again will show what is wrong
        cancel();
      }
      ready_queue_->hold(false);
    });
  } catch (const std::system_error&) {  // the process may have no more threads
    cancel();
  }
}

void Pipeline::cancel() {
  stopping_ = true;
  resources_.ring.cancel();
  ready_queue_->close();
  ring_level_.cancel();
  orders_.wake();
  read_demand_.cancel();
}

void Pipeline::stop() {
  cancel();
  if (scheduler_.joinable()) {
    scheduler_.join();
  } else {
    dismiss_decoders();
  }
  for (std::thread& decoder : decoders_) decoder.join();
  if (submitter_.joinable()) submitter_.join();
  if (checker_.joinable()) checker_.join();
  resources_.ring.reopen();
}

// They first take every task, so each job is counted down and gives up its lease.
void Pipeline::dismiss_decoders() {
  const std::lock_guard lock(hiring_);
  dismissed_ = true;
  tasks_.close();
}

void Pipeline::schedule(Cursor cursor) {
  try {
    std::shared_ptr<const Order> order;
    for (;;) {
      if (!order || order->epoch != cursor.epoch) order = orders_.wait_for(cursor.epoch, stopping_);
      if (!order) break;
      const std::optional<Span> span = Span::at(order, cursor);
      cursor = span ? span->next : Cursor{cursor.epoch + 1, 0};
      if (!span) continue;
      std::optional<WriteLease> slot = resources_.ring.acquire();
      if (!slot) break;
      const auto job = std::make_shared<Job>(*span, std::move(*slot), *resources_.writer,
                                             resources_.spare_plans);
      job->number = ++resources_.jobs_made;
      std::vector<Prefetched> fetched = fetch_ahead_.take(*span);
      for (std::size_t row = 0; row < fetched.size(); ++row)
        job->records[row].prefetched = std::move(fetched[row]);
      job->lease.metadata() = job;
      tasks_.push(*job, span->size);
      // An epoch that has not begun may never do so.
      if (resources_.early_reads.has_begun(order->epoch)) fetch_ahead_.extend();
    }
  } catch (...) {
    resources_.ring.fail(std::current_exception());
  }
  dismiss_decoders();
}

void Pipeline::write(Job& job, std::size_t row, Reader& reader, WorkerPool::Loan& loan) noexcept {
  const Recipe& recipe = resources_.recipe;
  Record& record = job.records[row];
  record.read_thread = number_of_this_thread;
  try {
    record.index = job.span.order->index_at(job.span.position(row));
    if (resources_.cached) {
      resources_.cached->wait_or_claim(record.index, job.number, stopping_, record.claim);
    }
    reader.with_replacement(job, row, [&] {
      const Fetched read = reader.read(job, row);
      const auto work = [&](Worker& worker) {
        record.decode_thread = number_of_this_thread;
        if (!stopping_) worker.write(job, row, read, ring_level_);
      };
      loan.run(std::cref(work));  // by reference, so that nothing is allocated
    });
  } catch (...) {
    record.error = std::current_exception();
    return;
  }
  if (!recipe.placement.has_device) record.prefetched = {};  // nothing can flag it for repair
  reader.expect_scans(!record.written.host_reason);
  const double working_s =
      record.read_s - reader.blocked_s() + record.decode_s + record.written.augment_s;
  try {
    const std::size_t wanted = read_demand_.note(reader.blocked_s(), working_s);
    if (wanted == 0) return;
    if (reader.has_slept()) fetch_ahead_.note_slow_storage();
    add_decoders(recipe.options.threads + wanted);
  } catch (const std::exception&) {  // the process may have no more threads; those that run will do
  }
}

void Pipeline::decode(std::size_t number) {
  const std::size_t threads = resources_.recipe.options.threads;
  number_of_this_thread = number;
  Reader reader(resources_.recipe, resources_.early_reads, resources_.cached.get());
  TaskQueue::Place place;
  for (;;) {
    if (number >= threads) {
      read_demand_.wait_until_needed(number - threads);
    } else if (number >= always_on_) {
      ring_level_.rest_while_ample();
    }
    const Task task = tasks_.pop(place);
    if (task.job == nullptr) return;
    Job& job = *task.job;
    WorkerPool::Loan loan(workers_, number);  // it ends after the commit, which it would delay
    if (!stopping_) write(job, task.row, reader, loan);
    if (--job.unwritten > 0) continue;
    // A slot with skipped samples is dropped. The job may be gone as soon as its slot is committed,
    // so the lease leaves it first.
    const bool whole = !stopping_;
    const std::size_t end = whole ? job.seal() : 0;
    WriteLease lease = std::move(job.lease);
    ring_level_.slot_committed();
    if (whole) lease.commit(end);
  }
}

void Pipeline::submit() {
  const std::size_t most_ahead = resources_.recipe.options.device.is_host() ? 1 : kMostBatchesAhead;
  Submitter& submitter = resources_.submitter;
  std::deque<QueuedBatch> queued_batches;
  try {
    for (;;) {
      // Sleep for a slot only with nothing in flight; otherwise sleep for the oldest batch.
      CircularBuffer::Timeout patience = std::chrono::nanoseconds(0);
      if (queued_batches.size() + ready_queue_->size() >= most_ahead)
        ring_level_.submitter_held_up();
      if (queued_batches.empty()) {
        ready_queue_->wait_until_below(most_ahead);
        patience.reset();
      }
      std::optional<ReadLease> slot;
      if (queued_batches.size() + ready_queue_->size() < most_ahead) {
        slot = resources_.ring.read(submitter.next_lane(), patience);
      }
      if (slot) {
        ring_level_.slot_read(Instant::clock::now());
        queued_batches.push_back(submitter.launch(std::move(*slot)));
      } else if (!queued_batches.empty()) {
        ready_queue_->push(submitter.complete(std::move(queued_batches.front())));
        queued_batches.pop_front();
      } else {
        return;  // cancelled
      }
    }
  } catch (...) {
    failure_ = std::current_exception();
    ready_queue_->push({.error = failure_, .fatal = true});
  }
}

}  // namespace pinfeed::detail
