#pragma once

#include "loader/arena.h"
#include "loader/recipe.h"
#include "loader/submitter.h"
#include "pinfeed/circular_buffer.h"

namespace pinfeed::detail {

/// A loader's memory and kernels: what is costly to make, and lasts across seeks.
struct Resources {
  Resources(const Recipe& to_make, Tracer& tracer)
      : recipe(to_make),
        budget(recipe),
        early_reads(*recipe.source),
        device_pool(recipe.options.device),
        scratch_pool(recipe.options.device),
        ring(recipe.options.device,
             {budget.slot_bytes, recipe.options.depth, recipe.options.transfer}),
        submitter(recipe, budget, host_pool, device_pool, scratch_pool, early_reads, tracer) {}

  const Recipe& recipe;
  const Budget budget;
  EarlyReads early_reads;
  BufferPool host_pool;
  BufferPool device_pool;
  BufferPool scratch_pool;  // apart, so that a batch never takes the scratch
  CircularBuffer ring;
  Submitter submitter;
};

}  // namespace pinfeed::detail
