#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "loader/fetching/fetch_ahead.h"
#include "loader/order/orders.h"
#include "loader/pipeline/ready_queue.h"
#include "loader/pipeline/resources.h"
#include "loader/pipeline/task_queue.h"
#include "loader/rows/read_demand.h"
#include "loader/rows/reader.h"
#include "loader/rows/worker_pool.h"

namespace pinfeed::detail {

/// The threads that turn positions into batches, from one cursor on and across epochs:
///
///     schedule ─ tasks ─▶ decode (many) ─ ring ─▶ submit ─ ready queue ─▶ the consumer
///
/// The ring and the ready queue bound how far they run ahead. To seek, cancel it and make another.
class Pipeline {
 public:
  Pipeline(Resources& resources, Orders& orders, Cursor start);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// Waits only for the samples and the device work that have begun.
  ~Pipeline();

  /// Says that the consumer has begun the epoch of the next batch. No batch is delivered until the
  /// samples that were read early prove unchanged. If one has changed, the pipeline is cancelled.
  void begin_epoch(std::uint64_t epoch);

  /// Tells the threads to end, and does not wait for them.
  void cancel();
  bool cancelled() const { return stopping_; }
  /// Whether the caller is one of its threads, which a source or an operator can be.
  bool runs_this_thread() const;

  /// Shared, so that a consumer can wait on it while another thread seeks.
  const std::shared_ptr<ReadyQueue>& ready_queue() const { return ready_queue_; }

 private:
  void schedule(Cursor cursor);
  void add_decoders(std::size_t total);
  void decode(std::size_t number);
  void write(Job& job, std::size_t row, Reader& reader, WorkerPool::Loan& loan) noexcept;
  void submit();
  void dismiss_decoders();
  void stop();
  std::thread start_thread(const char* name, std::function<void()> body);

  Resources& resources_;
  Orders& orders_;
  TaskQueue tasks_;
  std::shared_ptr<ReadyQueue> ready_queue_ = std::make_shared<ReadyQueue>();
  RingLevel ring_level_;
  std::atomic<bool> stopping_ = false;
  WorkerPool workers_;
  ReadDemand read_demand_;
  FetchAhead fetch_ahead_;
  std::size_t always_on_;  // decoder threads that never rest
  std::mutex hiring_;
  /// Under hiring_ until they are dismissed. Those past `threads` were added for slow storage.
  std::vector<std::thread> decoders_;
  bool dismissed_ = false;  // under hiring_
  /// The submit thread's. It is kept until that is joined, so that the thread never frees what the
  /// consumer has read: ThreadSanitizer cannot see libstdc++ count an exception's references.
  std::exception_ptr failure_;
  std::thread submitter_;
  std::thread scheduler_;
  std::thread checker_;  // of the latest epoch's early reads
};

}  // namespace pinfeed::detail
