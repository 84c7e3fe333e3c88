#include "loader/recent_steps.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace pinfeed::detail {

void RecentSteps::add(const Turn& turn) {
  if (turns_.size() == kMost) turns_.pop_front();
  turns_.push_back(turn);
}

Period RecentSteps::sum() const {
  std::vector<double> lengths;
  for (const Turn& turn : turns_) {
    if (!turn.starts_epoch) lengths.push_back(turn.away_s + turn.wait_s);
  }
  // A high percentile, so that the one long step in a few of gradient accumulation is no pause.
  std::ranges::sort(lengths);
  const double usual_s = lengths.empty() ? std::numeric_limits<double>::infinity()
                                         : lengths[(lengths.size() - 1) * 97 / 100];
  Period period;
  for (const Turn& turn : turns_) {
    if (turn.away_s > (turn.starts_epoch ? 2 : 10) * usual_s) continue;
    ++period.batches;
    period.elapsed_s += turn.away_s + turn.wait_s;
    period.wait_s += turn.wait_s;
    period.effort += turn.effort;
  }
  return period;
}

}  // namespace pinfeed::detail
