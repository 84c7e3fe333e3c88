#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "augment/device_finisher.h"
#include "loader/job.h"
#include "loader/outbox.h"
#include "loader/slot_layout.h"

namespace pinfeed::detail {

/// A batch whose device work is queued. That work reads what it holds, so it waits when destroyed.
struct Flight {
  explicit Flight(Device queue) : lane(std::move(queue)) {}
  Flight(Flight&&) = default;
  ~Flight();

  Delivery delivery;
  Device lane;
  /// Host tensors that queued uploads still read.
  std::vector<Tensor> uploading;
  /// The start and end of the slot's transfer, if it has one.
  std::pair<EventPtr, EventPtr> upload;
  /// The start of the kernels, then the end of each stage.
  std::vector<std::pair<std::string_view, EventPtr>> marks;
};

/// Turns committed slots into batches, and makes all of a loader's device calls. One thread uses it
/// at a time.
class Submitter {
 public:
  Submitter(const Recipe& recipe, const SlotLayout& layout, BufferPool& host_pool,
            BufferPool& device_pool);

  /// The queue on which to read the next slot. Batches take turns on two, so that one's kernels
  /// fill the gaps in the other's.
  const Device& next_lane() const { return lanes_[launched_ % lanes_.size()]; }
  /// Queues a slot's work on next_lane(). A failure becomes the delivery's error.
  Flight launch(ReadLease slot);
  /// Sleeps until the work is done.
  static Delivery land(Flight flight);

 private:
  Batch::Field make_field(const FieldSpec& field, const Job& job, const ReadLease& slot,
                          Flight& flight);

  const Recipe& recipe_;
  const SlotLayout& layout_;
  BufferPool& host_pool_;
  BufferPool& device_pool_;
  std::vector<Device> lanes_;
  std::size_t launched_ = 0;
  std::vector<DeviceFinisher> finishers_;  // for each view
};

}  // namespace pinfeed::detail
