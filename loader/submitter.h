#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "loader/job.h"
#include "loader/ready_queue.h"
#include "loader/repairer.h"
#include "loader/stats/tracer.h"

namespace pinfeed::detail {

/// A batch whose device work is queued. That work reads what it holds, so it waits when destroyed.
struct QueuedBatch {
  explicit QueuedBatch(Device queue) : lane(std::move(queue)) {}
  QueuedBatch(QueuedBatch&&) = default;
  ~QueuedBatch();

  /// Notes that a stage's work has just been queued.
  void mark(std::string_view stage) { marks.emplace_back(stage, lane.stream().record()); }

  Device lane;
  std::uint32_t lane_number = 0;
  std::shared_ptr<Job> job;
  Delivery delivery;
  /// Host tensors and rows that queued uploads still read.
  std::vector<Tensor> uploading;
  std::vector<std::vector<std::byte>> repaired;
  /// Where the device decoder's verdicts arrive, if it has work.
  const std::byte* statuses = nullptr;
  /// The start and end of the slot's transfer, if it has one.
  std::pair<EventPtr, EventPtr> upload;
  /// The start of the kernels, then the end of each stage. Empty once nothing is queued.
  std::vector<std::pair<std::string_view, EventPtr>> marks;
};

/// Turns committed slots into batches, and makes all of a loader's device calls. One thread uses it
/// at a time.
class Submitter {
 public:
  Submitter(const Recipe& recipe, const Budget& budget, BufferPool& host_pool,
            BufferPool& device_pool, BufferPool& scratch_pool, EarlyReads& early_reads,
            Tracer& tracer);

  /// Null if no scans go to the device.
  const DeviceDecoder* decoder() const { return decoder_ ? &*decoder_ : nullptr; }
  /// The queue on which to read the next slot. Batches take turns on two, so that one's kernels
  /// fill the gaps in the other's.
  const Device& next_lane() const { return lanes_[launched_ % lanes_.size()]; }
  /// Queues a slot's work on next_lane(). A failure becomes the delivery's error.
  QueuedBatch launch(ReadLease slot);
  /// Sleeps until the work is done, and redoes on the host what the device decoder flagged.
  Delivery complete(QueuedBatch queued);

 private:
  void queue_work(const Memory& slot, QueuedBatch& queued);
  Batch::Field make_field(const FieldSpec& field, QueuedBatch& queued);
  /// Only a view is large enough to be worth the events that time it.
  Tensor upload(const Tensor& tensor, QueuedBatch& queued, bool timed = false);
  void repair(QueuedBatch& queued);

  const Recipe& recipe_;
  const Budget& budget_;
  BufferPool& host_pool_;
  BufferPool& device_pool_;
  Tracer& tracer_;
  std::vector<Device> lanes_;
  // One for each lane, or none. A lane runs its batches in order, so they can share these.
  std::vector<Buffer> scratch_;
  std::vector<Buffer> stages_;
  std::size_t launched_ = 0;
  std::optional<DeviceDecoder> decoder_;
  std::unique_ptr<Memory> statuses_;       // pinned; batches use its parts in turn
  std::vector<DeviceFinisher> finishers_;  // for each view
  Repairer repairer_;
};

}  // namespace pinfeed::detail
