#pragma once

#include <optional>
#include <string>

#include "loader/pipeline/ready_queue.h"
#include "loader/recipe/recipe.h"
#include "loader/stats/recent_steps.h"
#include "loader/stats/tracer.h"

namespace pinfeed::detail {

/// Sums the counts and times of delivered batches, and times the consumer's loop.
class Statistics {
 public:
  Statistics(const Recipe& recipe, Tracer& tracer) : recipe_(recipe), tracer_(tracer) {}

  /// Says that nothing is prefetched, so the wait for the next batch shows no stage to be slow.
  void note_cold_start() { cold_ = true; }
  /// Call it at the moment when the consumer gets the batch.
  void add(const Delivery& delivery, double waited_s);

  LoaderStats summary() const;
  std::string report() const;

 private:
  const Recipe& recipe_;
  Tracer& tracer_;
  std::uint64_t batches_ = 0;
  Counts counts_;
  StageTimes times_;
  double wait_s_ = 0;
  double startup_wait_s_ = 0;
  RecentSteps recent_;
  bool cold_ = true;
  std::optional<Instant> last_delivery_;
  std::uint64_t last_epoch_ = 0;
};

}  // namespace pinfeed::detail
