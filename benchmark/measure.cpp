#include "benchmark/measure.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "benchmark/process_tree.h"
#include "core/messages/progress.h"

namespace pinfeed::bench {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// `report` hears, after each batch, what share of `seconds` has passed.
Round measure_round(const Contender& contender, std::size_t threads, double seconds,
                    const std::function<void(double)>& report) {
  Round round;
  ProcessTree processes;
  report(0);

  const Clock::time_point opened = Clock::now();
  const std::unique_ptr<Feed> feed = contender.open(threads);
  const std::size_t first_items = feed->next();
  feed->finish();
  round.first_batch_s = seconds_since(opened);

  if (contender.filling_items > first_items) {
    std::size_t items = 0;
    for (; first_items + items < contender.filling_items; report(0)) items += feed->next();
    feed->finish();
    round.filling_items_per_s =
        static_cast<double>(items) / (seconds_since(opened) - round.first_batch_s);
  }
  processes.find_workers();

  // Take all that the feed can have made so far. The clock starts and stops at the end of a burst,
  // so that as much work is under way at one end as at the other.
  const std::size_t prefetch = feed->prefetch();
  const std::size_t burst = feed->burst();
  for (std::size_t taken = 1; taken <= prefetch || taken % burst != 0; ++taken) {
    feed->next();
    report(0);
  }
  feed->finish();

  StageSeconds stages_before = feed->stage_seconds();
  const std::size_t hits_before = feed->cache_hits();
  const std::size_t fetched_before = feed->fetched_bytes();
  const Clock::time_point started = Clock::now();
  const double cpu_before = processes.cpu_seconds();
  std::vector<double> waits;
  do {
    const Clock::time_point asked = Clock::now();
    round.items += feed->next();
    waits.push_back(seconds_since(asked));
    report(std::min(seconds_since(started) / seconds, 1.0));
  } while (seconds_since(started) < seconds || waits.size() % burst != 0);
  feed->finish();
  round.cpu_seconds = processes.cpu_seconds() - cpu_before;
  round.seconds = seconds_since(started);

  round.fetched_bytes = feed->fetched_bytes() - fetched_before;
  round.stage_s = feed->stage_seconds();
  for (auto& [stage, spent] : round.stage_s) spent -= stages_before[stage];
  round.cache_hits = feed->cache_hits() - hits_before;
  round.idle_memory_bytes = processes.idle_bytes();
  round.peak_memory_bytes = processes.peak_bytes();
  round.batches = waits.size();
  round.wait_median_s = quantile(waits, 0.5);
  round.wait_p99_s = quantile(waits, 0.99);
  return round;
}

}  // namespace

std::vector<Row> measure(const std::vector<Contender>& contenders, const Settings& settings,
                         const std::function<void()>& after_batch) {
  std::vector<Row> rows;
  for (const std::size_t threads : settings.threads) {
    for (const Contender& each : contenders) {
      rows.push_back({each, threads, {}});
    }
  }
  const std::size_t turns = settings.rounds * rows.size();
  detail::ProgressLine bar;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    Row& row = rows[turn % rows.size()];
    Contender& contender = row.contender;
    if (!contender.left_out.empty()) continue;
    const auto report = [&](double share) {
      bar.show((static_cast<double>(turn) + share) / static_cast<double>(turns), contender.name);
      if (after_batch) after_batch();
    };
    try {
      row.rounds.push_back(measure_round(contender, row.threads, settings.seconds, report));
    } catch (const std::exception&) {
      if (!contender.explain_failure) throw;
      contender.left_out = contender.explain_failure(std::current_exception());
    }
  }
  return rows;
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], rank - static_cast<double>(below));
}

}  // namespace pinfeed::bench
