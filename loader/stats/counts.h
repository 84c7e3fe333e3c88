#pragma once

#include <array>
#include <cstdint>

#include "plan/placement.h"

namespace pinfeed::detail {

/// How the samples of some batches were made.
struct Counts {
  std::uint64_t images = 0;
  std::uint64_t resized_on_device = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t cache_hits = 0;
  std::uint64_t bytes_in_cache = 0;  ///< about what they take there, or would
  std::array<std::uint64_t, kHostReasonNames.size()> by_host_reason{};

  std::uint64_t& on_host(HostReason why) { return by_host_reason[static_cast<std::size_t>(why)]; }
  std::uint64_t on_host(HostReason why) const {
    return by_host_reason[static_cast<std::size_t>(why)];
  }

  Counts& operator+=(const Counts& more) {
    images += more.images;
    resized_on_device += more.resized_on_device;
    read_bytes += more.read_bytes;
    cache_hits += more.cache_hits;
    bytes_in_cache += more.bytes_in_cache;
    for (std::size_t i = 0; i < by_host_reason.size(); ++i)
      by_host_reason[i] += more.by_host_reason[i];
    return *this;
  }
};

}  // namespace pinfeed::detail
