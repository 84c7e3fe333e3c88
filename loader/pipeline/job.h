#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include "core/stopwatch.h"
#include "loader/order/order.h"
#include "loader/recipe/recipe.h"
#include "loader/targets/target_row.h"
#include "pinfeed/circular_buffer.h"
#include "render/batch_writer.h"
#include "storage/fetching/fetch_group.h"

namespace pinfeed::detail {

/// All that is known of one sample besides its pixels.
struct Record {
  std::size_t index = 0;
  std::vector<Value> columns;  ///< one for each of Recipe::columns
  PlannedSample planned;
  std::vector<TargetRow> targets;  ///< one for each of Recipe::fields, if any is a target
  WrittenRow written;
  std::exception_ptr error;
  /// The bad samples that gave way to this one, in turn.
  std::vector<BadSample> replaced;
  std::vector<std::string> warnings;

  Prefetched prefetched;  ///< held for as long as the sample may be read again
  Claim claim;            ///< held while this row is to bring the sample to the cache
  bool from_cache = false;
  std::size_t bytes_in_cache = 0;  ///< about what it takes there, or would
  std::size_t read_bytes = 0;
  std::uint32_t read_thread = 0;
  std::uint32_t decode_thread = 0;
  Instant read_at;
  Instant decode_at;
  double read_s = 0;
  double blocked_s = 0;  ///< the part of read_s that was off the CPU
  double decode_s = 0;
};

/// The plans of batches that are done with, for later ones to draw into. To free them on the submit
/// thread, and to allocate them again on the decoder threads, would cost more than drawing them.
/// Safe on any thread.
class SparePlans {
 public:
  /// Fresh records, whose plans may hold anything.
  std::vector<Record> make_records(std::size_t count);
  void keep(std::vector<Record>& records) noexcept;

 private:
  std::mutex mutex_;
  std::vector<PlannedSample> plans_;  // under mutex_
};

/// A batch on its way through the ring. Its slot's metadata owns it.
struct Job {
  Job(Span positions, WriteLease slot, BatchWriter& writer, SparePlans& spare)
      : span(std::move(positions)),
        lease(std::move(slot)),
        batch(writer.begin(lease.bytes(), span.size)),
        unwritten(span.size),
        records(spare.make_records(span.size)),
        spare_plans(spare) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { spare_plans.keep(records); }

  /// Draws what happens to the sample in this row, whose image has this size.
  void plan(const Recipe& recipe, std::size_t row, Size image, const Objects& objects,
            PlannedSample& planned) const;
  /// The thread that writes the last row calls it. Returns how much of the slot is used. A failure
  /// becomes the batch's error.
  std::size_t seal() noexcept;

  const Span span;
  /// Counts a loader's jobs in the order in which they were scheduled.
  std::uint64_t number = 0;
  /// The thread that takes `unwritten` to 0 seals the batch and commits its slot.
  WriteLease lease;
  const std::unique_ptr<OpenBatch> batch;
  std::atomic<std::size_t> unwritten;
  /// Each belongs to its sample's writer, then to the last writer, and then to the submit thread.
  std::vector<Record> records;
  SparePlans& spare_plans;
};

}  // namespace pinfeed::detail
