#include "loader/stats/statistics.h"

#include <algorithm>
#include <utility>

#include "loader/stats/bottleneck.h"
#include "loader/stats/report.h"

namespace pinfeed::detail {

void Statistics::add(const Delivery& delivery, double waited_s) {
  ++batches_;
  counts_ += delivery.counts;
  times_ += delivery.times;
  wait_s_ += waited_s;

  const Instant now = Instant::clock::now();
  const Instant left = last_delivery_.value_or(later_by(now, -waited_s));
  const Instant asked = std::max(later_by(now, -waited_s), left);  // threads may share an iterator
  const std::uint64_t epoch = delivery.span.order->epoch;
  if (std::exchange(cold_, false)) {
    startup_wait_s_ += waited_s;
  } else {
    // Taking a batch that is ready is no wait for the loader, even if the thread loses its core.
    const Instant waited_from = delivery.ready > asked ? asked : now;
    recent_.add({seconds_between(left, waited_from), seconds_between(waited_from, now),
                 epoch != last_epoch_, delivery.times, delivery.counts});
  }
  tracer_.add_step(delivery.span, left, asked, now);
  last_delivery_ = now;
  last_epoch_ = epoch;
}

LoaderStats Statistics::summary() const {
  const Period recent = recent_.sum();
  LoaderStats stats;
  stats.images = counts_.images;
  stats.batches = batches_;
  for (std::size_t why = 0; why < kHostReasonNames.size(); ++why) {
    const std::uint64_t count = counts_.by_host_reason[why];
    if (count != 0) stats.host_reasons.emplace(kHostReasonNames[why], count);
    stats.decoded_on_host += count;
  }
  stats.decoded_on_device = stats.images - stats.decoded_on_host;
  stats.resized_on_device = counts_.resized_on_device;
  stats.read_bytes = counts_.read_bytes;
  stats.cache_hits = counts_.cache_hits;
  if (batches_ != 0) {
    stats.host_stage_s = {{"read", times_.read_s},
                          {"decode", times_.decode_s},
                          {"augment", times_.augment_s},
                          {"submit", times_.launch_s + times_.repair_s}};
  }
  for (std::size_t stage = 0; stage < StageTimes::kOnDevice.size(); ++stage) {
    const double seconds = times_.*StageTimes::kOnDevice[stage];
    if (seconds != 0) stats.device_stage_s.emplace(kDeviceStageNames[stage], seconds);
  }
  stats.consumer_wait_s = wait_s_;
  stats.startup_wait_s = startup_wait_s_;
  stats.wait_share = recent.wait_share();
  stats.bottleneck = bottleneck_of(recent, recipe_.options);
  return stats;
}

std::string Statistics::report() const { return report_on(recent_.sum(), summary(), recipe_); }

}  // namespace pinfeed::detail
