#include "loader/stats/bottleneck.h"

#include <algorithm>
#include <functional>

namespace pinfeed::detail {

std::vector<Load> loads_of(const StageTimes& times, const LoaderOptions& options) {
  const auto threads = static_cast<double>(options.threads);
  const auto depth = static_cast<double>(options.depth);
  // Blocked time is shared among the added threads too, so reads that they hide weigh little.
  const double all_s =
      (times.read_s + times.host_work_s()) / (threads + static_cast<double>(options.readers));
  const double read_work_s = times.read_s - times.blocked_s;
  const double work_s = (read_work_s + times.host_work_s()) / threads;

  Load host{Limit::decoders, std::max(all_s, work_s), "decode"};
  if (all_s > work_s && times.blocked_s > read_work_s + times.host_work_s()) {
    host = {Limit::readers, all_s, "storage"};
  } else if (read_work_s > times.host_work_s()) {
    host = {Limit::read_work, host.seconds, "storage"};
  }
  std::vector<Load> loads{
      host,
      {Limit::slow_reads, times.longest_read_s / depth, "storage"},
      {Limit::slow_decodes, times.longest_decode_s / depth, "decode"},
      {Limit::repairs, times.repair_s, "decode"},
      {Limit::bus, times.upload_s, "transfer"},
      {Limit::kernels, times.device_decode_s() + times.finish_s, "device"},
      {Limit::launches, times.launch_s, options.device.is_host() ? "decode" : "device"}};
  std::ranges::stable_sort(loads, std::greater(), &Load::seconds);
  return loads;
}

std::string_view bottleneck_of(const Period& period, const LoaderOptions& options) {
  constexpr double kNegligibleShare = 0.02;
  if (period.wait_share() <= kNegligibleShare) return "none";
  return loads_of(period.times, options).front().kind;
}

}  // namespace pinfeed::detail
