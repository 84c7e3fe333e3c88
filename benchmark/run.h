#pragma once

#include <functional>
#include <string>
#include <vector>

#include "benchmark/dataset.h"
#include "benchmark/feed.h"
#include "benchmark/report.h"
#include "benchmark/settings.h"

namespace pinfeed::bench {

/// Measures the contenders, of which pinfeed is each recipe's first, and with `compare` the bare
/// decoders too. `after_batch` may throw to stop.
Report run_throughput(const Settings& settings, const Dataset& dataset,
                      std::vector<Contender> contenders,
                      const std::function<void()>& after_batch = {});

/// Measures the ring alone beside a bare pinned copy.
Report run_ring(Settings settings);

}  // namespace pinfeed::bench
