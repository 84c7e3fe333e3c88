#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "benchmark/feed.h"
#include "benchmark/settings.h"

namespace pinfeed::bench {

/// One feed, from opening to closing. Counts, waits and stages cover the timed stretch alone.
struct Round {
  double first_batch_s = 0;
  /// With a cache: from the first batch to the end of the pass that fills it.
  double filling_items_per_s = 0;
  std::size_t cache_hits = 0;
  std::size_t fetched_bytes = 0;
  double seconds = 0;
  double cpu_seconds = 0;
  std::size_t items = 0;
  std::size_t batches = 0;
  double wait_median_s = 0;
  double wait_p99_s = 0;
  StageSeconds stage_s;
  std::size_t idle_memory_bytes = 0;
  std::size_t peak_memory_bytes = 0;
};

/// One contender at one thread count.
struct Row {
  /// A copy, whose `left_out` is set when a round fails.
  Contender contender;
  std::size_t threads = 0;
  std::vector<Round> rounds;
};

/// Gives a row for each thread count and contender, in that order. Every row has a round before
/// any has its next, so that a machine's drift touches all alike. `after_batch` may throw to stop.
std::vector<Row> measure(const std::vector<Contender>& contenders, const Settings& settings,
                         const std::function<void()>& after_batch = {});

/// Interpolates between the two nearest values. There is at least one.
double quantile(std::vector<double> values, double share);

}  // namespace pinfeed::bench
