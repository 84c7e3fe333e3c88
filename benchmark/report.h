#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "benchmark/measure.h"
#include "benchmark/settings.h"

namespace pinfeed::bench {

/// The same results in both forms.
struct Report {
  std::string tables;
  std::string json;
};

// The first measured row of a recipe at a thread count is the one that the others are compared
// with.

Report throughput_report(const Settings& settings, std::size_t files, const std::vector<Row>& rows);
Report ring_report(const Settings& settings, const std::vector<Row>& rows);

}  // namespace pinfeed::bench
