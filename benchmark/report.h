#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "benchmark/measure.h"
#include "benchmark/settings.h"

namespace pinfeed::bench {

// Both give JSON or tables, as the settings ask. The first row of a recipe at a thread count is the
// one that the others are compared with.

std::string throughput_report(const Settings& settings, std::size_t files,
                              const std::vector<Row>& rows);
std::string ring_report(const Settings& settings, const std::vector<Row>& rows);

}  // namespace pinfeed::bench
