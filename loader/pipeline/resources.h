#pragma once

#include "loader/batches/submitter.h"
#include "loader/recipe/recipe.h"
#include "pinfeed/circular_buffer.h"

namespace pinfeed::detail {

/// A loader's memory and kernels: what is costly to make, and lasts across seeks.
struct Resources {
  Resources(const Recipe& to_make, Tracer& tracer)
      : recipe(to_make),
        early_reads(*recipe.source),
        cached(recipe.open_cache()),
        device_pool(recipe.options.device),
        scratch_pool(recipe.options.device),
        lanes(two_queues(recipe.options.device)),
        writer(recipe.placement.has_device
                   ? device_writer(recipe.batch_spec(), lanes, kMostBatchesAhead, device_pool,
                                   scratch_pool)
                   : host_writer(recipe.batch_spec(), host_pool)),
        ring(recipe.options.device,
             {writer->slot_bytes(), recipe.options.depth, recipe.options.transfer}),
        submitter(recipe, lanes, host_pool, device_pool, early_reads, tracer) {}

  static std::vector<Device> two_queues(const Device& device) {
    // In a braced list, GCC 11 would leak the first if the second threw.
    const Device first = device.with_new_queue();
    const Device second = device.with_new_queue();
    return {first, second};
  }

  const Recipe& recipe;
  EarlyReads early_reads;
  /// Null without a cache. Jobs refer to it, so it outlives the ring.
  const std::unique_ptr<CachedSource> cached;
  BufferPool host_pool;
  BufferPool device_pool;
  BufferPool scratch_pool;  // apart, so that a batch never takes the scratch
  /// Batches take turns on two queues, so that one's kernels fill the gaps in the other's.
  const std::vector<Device> lanes;
  const std::unique_ptr<BatchWriter> writer;
  SparePlans spare_plans;
  std::uint64_t jobs_made = 0;  ///< the schedule thread's
  CircularBuffer ring;
  Submitter submitter;
};

}  // namespace pinfeed::detail
