#pragma once

#include <cstddef>
#include <deque>

#include "loader/stats/counts.h"
#include "loader/stats/stage_times.h"

namespace pinfeed::detail {

/// One step of the consumer's loop: it was away, then it waited, then it got a batch.
struct LoopStep {
  double away_s = 0;
  double wait_s = 0;
  bool starts_epoch = false;
  StageTimes times{};
  Counts counts{};
};

/// The sum of some steps.
struct Period {
  std::size_t batches = 0;
  double elapsed_s = 0;
  double wait_s = 0;
  StageTimes times{};
  Counts counts{};

  double wait_share() const { return elapsed_s > 0 ? wait_s / elapsed_s : 0; }
};

/// The latest steps, so that a verdict follows a run whose state changes.
class RecentSteps {
 public:
  static constexpr std::size_t kMost = 200;

  void add(const LoopStep& step);
  /// The sum leaves out pauses, such as validation, which would make any wait look small.
  Period sum() const;

 private:
  std::deque<LoopStep> steps_;
};

}  // namespace pinfeed::detail
