#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "loader/batches/repairer.h"
#include "loader/pipeline/job.h"
#include "loader/pipeline/ready_queue.h"
#include "loader/stats/tracer.h"
#include "loader/targets/target_writer.h"

namespace pinfeed::detail {

/// A batch whose device work is queued. That work reads what it holds, so it waits when destroyed.
struct QueuedBatch {
  QueuedBatch(Device queue, BufferPool& pool) : lane(std::move(queue)), uploads(lane, pool) {}
  QueuedBatch(QueuedBatch&&) = default;
  ~QueuedBatch() { drain(); }

  /// Waits until nothing that is queued can read this or its job.
  void drain() noexcept;
  /// Notes that a stage's work has just been queued.
  void mark(DeviceStage stage) { marks.emplace_back(stage, lane.stream().record()); }

  Device lane;
  std::uint32_t lane_number = 0;
  std::shared_ptr<Job> job;
  Delivery delivery;
  /// The tensors of each view that is a field.
  std::vector<Tensors> views;
  Uploads uploads;
  /// Kept here because queued uploads read these rows.
  RepairedRows repaired;
  /// The start and end of the slot's transfer, if it has one.
  std::pair<EventPtr, EventPtr> upload;
  /// The end of the slot's upload, and then of each stage. Empty once nothing is queued.
  std::vector<std::pair<DeviceStage, EventPtr>> marks;
};

/// Turns committed slots into batches. One thread uses it at a time.
class Submitter {
 public:
  Submitter(const Recipe& recipe, std::span<const Device> lanes, BufferPool& host_pool,
            BufferPool& device_pool, EarlyReads& early_reads, Tracer& tracer);

  /// The queue on which to read the next slot.
  const Device& next_lane() const { return lanes_[launched_ % lanes_.size()]; }
  /// Queues a slot's work on next_lane(). A failure becomes the delivery's error.
  QueuedBatch launch(ReadLease slot);
  /// Sleeps until the work is done, and redoes on the host what the device flagged.
  Delivery complete(QueuedBatch queued);

 private:
  void queue_work(const Memory& slot, QueuedBatch& queued);
  /// Fills the delivery's batch with the views, and makes every other field. `slot` is null once it
  /// has been given back.
  void make_fields(const Memory* slot, QueuedBatch& queued);
  void repair(QueuedBatch& queued);
  void repair_views(std::span<const std::size_t> flagged, QueuedBatch& queued);

  const Recipe& recipe_;
  std::span<const Device> lanes_;
  BufferPool& host_pool_;
  BufferPool& device_pool_;
  Tracer& tracer_;
  std::vector<std::size_t> wanted_views_;  // in the order of the fields
  std::size_t launched_ = 0;
  Repairer repairer_;
  TargetWriter targets_;
};

}  // namespace pinfeed::detail
