#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <thread>

#include "core/arithmetic.h"
#include "core/system/local_ranks.h"
#include "core/system/machine.h"
#include "pinfeed/loader.h"

namespace pinfeed {
namespace {

constexpr long kNoLimit = std::numeric_limits<long>::max();

long allowed_cores() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
  return std::thread::hardware_concurrency();
}

/// An unlimited quota reads "max" in cgroup version 2, and -1 in version 1.
long quota_of(const std::filesystem::path& group) {
  long quota = 0;
  long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? detail::divide_up(quota, period) : kNoLimit;
}

long cgroup_cores() {
  long cores = kNoLimit;
  for (const auto& group : detail::control_groups()) cores = std::min(cores, quota_of(group));
  return cores;
}

}  // namespace

std::size_t default_threads() {
  const detail::LocalRanks ranks = detail::local_ranks();
  const long allowed = allowed_cores();
  const bool are_its_own = ranks.may_be_bound && allowed < sysconf(_SC_NPROCESSORS_ONLN);
  const auto sharers = static_cast<long>(are_its_own ? 1 : ranks.count);
  return std::max(std::min(allowed, cgroup_cores()) / sharers, 1L);
}

}  // namespace pinfeed
