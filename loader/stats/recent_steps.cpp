#include "loader/stats/recent_steps.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace pinfeed::detail {

void RecentSteps::add(const LoopStep& step) {
  if (steps_.size() == kMost) steps_.pop_front();
  steps_.push_back(step);
}

Period RecentSteps::sum() const {
  std::vector<double> lengths;
  for (const LoopStep& step : steps_) {
    if (!step.starts_epoch) lengths.push_back(step.away_s + step.wait_s);
  }
  // A high percentile, so that the one long step in a few of gradient accumulation is no pause.
  std::ranges::sort(lengths);
  const double usual_s = lengths.empty() ? std::numeric_limits<double>::infinity()
                                         : lengths[(lengths.size() - 1) * 97 / 100];
  Period period;
  for (const LoopStep& step : steps_) {
    if (step.away_s > (step.starts_epoch ? 2 : 10) * usual_s) continue;
    ++period.batches;
    period.elapsed_s += step.away_s + step.wait_s;
    period.wait_s += step.wait_s;
    period.times += step.times;
    period.counts += step.counts;
  }
  return period;
}

}  // namespace pinfeed::detail
