#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <utility>

#include "pinfeed/loader.h"

namespace pinfeed::detail {

/// Sums the counts and times of delivered batches.
class Statistics {
 public:
  void add(const LoaderStats& batch, double waited_s) {
    const auto now = std::chrono::steady_clock::now();
    if (total_.batches == 0) {
      first_delivery_ = now;
      first_wait_s_ = waited_s;
    }
    running_s_ = std::chrono::duration<double>(now - first_delivery_).count();
    total_.images += batch.images;
    total_.batches += batch.batches;
    total_.decoded_on_host += batch.decoded_on_host;
    total_.decoded_on_device += batch.decoded_on_device;
    for (const auto& [reason, count] : batch.host_reasons) total_.host_reasons[reason] += count;
    total_.consumer_wait_s += waited_s;
    for (const auto& [stage, seconds] : batch.host_stage_s) total_.host_stage_s[stage] += seconds;
    for (const auto& [stage, seconds] : batch.device_stage_s) {
      total_.device_stage_s[stage] += seconds;
    }
  }

  LoaderStats summary(std::size_t threads) const {
    LoaderStats stats = total_;
    stats.bottleneck = bottleneck(static_cast<double>(threads));
    return stats;
  }

 private:
  /// If the consumer waits at all after the first batch, it waits for the busiest resource.
  std::string_view bottleneck(double threads) const {
    constexpr double kNegligibleShare = 0.02;
    if (total_.consumer_wait_s - first_wait_s_ <= kNegligibleShare * running_s_) return "none";
    const double read = seconds(total_.host_stage_s, "read");
    const double compute =
        seconds(total_.host_stage_s, "decode") + seconds(total_.host_stage_s, "augment");
    const double upload = seconds(total_.device_stage_s, "upload");
    double kernels = -upload;
    for (const auto& stage : total_.device_stage_s) kernels += stage.second;
    const std::array<std::pair<double, std::string_view>, 3> busy{
        {{(read + compute) / threads, read > compute ? "storage" : "decode"},
         {upload, "transfer"},
         {kernels, "device"}}};
    return std::ranges::max(busy).second;
  }

  static double seconds(const std::map<std::string, double>& stages, const std::string& stage) {
    const auto found = stages.find(stage);
    return found == stages.end() ? 0 : found->second;
  }

  LoaderStats total_;
  std::chrono::steady_clock::time_point first_delivery_;
  double first_wait_s_ = 0;
  double running_s_ = 0;
};

}  // namespace pinfeed::detail
