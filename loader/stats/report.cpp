#include "loader/stats/report.h"

#include <algorithm>
#include <iomanip>

#include "core/text.h"
#include "loader/stats/advice.h"

namespace pinfeed::detail {
namespace {

std::string with_decimals(double value, int decimals, int width = 0) {
  return text(std::fixed, std::setprecision(decimals), std::setw(width), value);
}

std::string load_table(const std::vector<Load>& loads, const Period& recent) {
  std::string table = "\n\n            ms a batch  busy";
  std::vector<std::string_view> shown;
  for (const Load& load : loads) {
    if (load.seconds <= 0 || std::ranges::count(shown, load.kind) != 0) continue;
    shown.push_back(load.kind);
    // The kernels of neighbouring batches overlap, so their sum can pass the whole.
    const double busy = std::min(load.seconds / recent.elapsed_s, 1.0);
    table += text("\n  ", std::left, std::setw(10), load.kind,
                  with_decimals(1e3 * load.seconds / static_cast<double>(recent.batches), 2, 10),
                  with_decimals(100 * busy, 0, 5), "%");
  }
  return table;
}

std::string on_recent_steps(const Period& recent, const Recipe& recipe) {
  if (recent.elapsed_s <= 0) return "Bottleneck: none yet. Too few batches have been taken.";
  const std::string_view bottleneck = bottleneck_of(recent, recipe.options);
  const std::vector<Load> loads = loads_of(recent.times, recipe.options);
  std::string report = text(
      "Bottleneck: ", bottleneck, ". Over the last ", recent.batches, " batches the loop waited ",
      with_decimals(100 * recent.wait_share(), 1), "% of its time, at ",
      with_decimals(static_cast<double>(recent.counts.images) / recent.elapsed_s, 0), " images/s.",
      load_table(loads, recent));
  if (bottleneck == "none") return report;

  const Limit limit = loads.front().limit;
  report += "\n\nWhat would help:";
  if (loads.front().seconds < 0.6 * recent.elapsed_s && limit != Limit::slow_reads &&
      limit != Limit::slow_decodes) {
    report += text("\n- Raise depth from ", recipe.options.depth,
                   ": no stage is always busy, so more batches under way may even out the pace.");
  }
  if (const auto advice = advice_on_cache(limit, recent.counts, recipe)) report += "\n- " + *advice;
  for (const std::string& advice : advice_on(limit, recent, recipe)) {
    report += "\n- " + advice;
  }
  return report;
}

}  // namespace

std::string report_on(const Period& recent, const LoaderStats& total, const Recipe& recipe) {
  return text(on_recent_steps(recent, recipe), "\n\nIn all: ", total.images, " images, ",
              total.decoded_on_device, " of them decoded on the device",
              recipe.has_cache() ? text(" and ", total.cache_hits, " from the cache. ") : ". ",
              with_decimals(total.consumer_wait_s, 2), " s of waiting, ",
              with_decimals(total.startup_wait_s, 2),
              " s of it for the first batch and after seeks.");
}

}  // namespace pinfeed::detail
