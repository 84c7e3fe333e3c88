#include "loader/stats/statistics.h"

#include <algorithm>
#include <utility>

#include "loader/stats/bottleneck.h"
#include "loader/stats/report.h"

namespace pinfeed::detail {
namespace {

template <class Number>
void add_each(std::map<std::string, Number>& sums, const std::map<std::string, Number>& more) {
  for (const auto& [name, value] : more) sums[name] += value;
}

/// Fills in what the batch's LoaderStats already hold.
StageTimes times_of(const Delivery& delivery, const Recipe& recipe) {
  const auto get = [](const auto& map, const char* name) {
    const auto found = map.find(name);
    return found == map.end() ? 0.0 : static_cast<double>(found->second);
  };
  const LoaderStats& stats = delivery.stats;
  StageTimes times = delivery.times;
  times.read_s = get(stats.host_stage_s, "read");
  times.decode_s = get(stats.host_stage_s, "decode") + get(stats.host_stage_s, "augment");
  times.upload_s = get(stats.device_stage_s, "upload");
  times.finish_s = get(stats.device_stage_s, "finish");
  for (const auto& [stage, seconds] : stats.device_stage_s) {
    if (stage != "upload" && stage != "finish") times.device_decode_s += seconds;
  }
  times.launch_s = get(stats.host_stage_s, "submit") - times.repair_s;
  // An upload from memory that is not pinned holds the submit thread up too.
  if (!recipe.finishes_on_device) times.launch_s = std::max(times.launch_s - times.upload_s, 0.0);
  times.format = get(stats.host_reasons, "format");
  times.transforms = get(stats.host_reasons, "transforms");
  times.no_room = get(stats.host_reasons, "no_room");
  times.images = static_cast<double>(stats.images);
  return times;
}

}  // namespace

void Statistics::add(const Delivery& delivery, double waited_s) {
  const LoaderStats& batch = delivery.stats;
  total_.images += batch.images;
  total_.batches += batch.batches;
  total_.decoded_on_host += batch.decoded_on_host;
  total_.decoded_on_device += batch.decoded_on_device;
  total_.consumer_wait_s += waited_s;
  add_each(total_.host_reasons, batch.host_reasons);
  add_each(total_.host_stage_s, batch.host_stage_s);
  add_each(total_.device_stage_s, batch.device_stage_s);

  const Instant now = Instant::clock::now();
  const Instant left = last_delivery_.value_or(later_by(now, -waited_s));
  const Instant asked = std::max(later_by(now, -waited_s), left);  // threads may share an iterator
  const std::uint64_t epoch = delivery.span.order->epoch;
  if (std::exchange(cold_, false)) {
    total_.startup_wait_s += waited_s;
  } else {
    // Taking a batch that is ready is no wait for the loader, even if the thread loses its core.
    const Instant waited_from = delivery.ready > asked ? asked : now;
    recent_.add({seconds_between(left, waited_from), seconds_between(waited_from, now),
                 epoch != last_epoch_, times_of(delivery, recipe_)});
  }
  tracer_.add_step(delivery.span, left, asked, now);
  last_delivery_ = now;
  last_epoch_ = epoch;
}

LoaderStats Statistics::summary() const {
  const Period recent = recent_.sum();
  LoaderStats stats = total_;
  stats.wait_share = recent.wait_share();
  stats.bottleneck = bottleneck_of(recent, recipe_.options);
  return stats;
}

std::string Statistics::report() const { return report_on(recent_.sum(), total_, recipe_); }

}  // namespace pinfeed::detail
