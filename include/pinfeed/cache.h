#pragma once

#include <cstddef>
#include <filesystem>

namespace pinfeed {

/// Where a loader may keep samples, in bytes. The loader does not read a kept sample again, and
/// decodes it more cheaply; batches stay the same to the byte. The cache fills as samples are first
/// read, and evicts nothing. `memory` and `device` are cut, with a warning, to three quarters of
/// the free memory and of the device's memory.
struct Cache {
  /// For `memory`: a quarter of what is free, within the process's cgroup limits.
  static constexpr std::size_t kModestShare = static_cast<std::size_t>(-1);
  /// That share of memory, and nothing else.
  static Cache automatic() { return {.memory = kModestShare}; }

  /// For the whole machine: the ranks that give one dataset and one size share it.
  std::size_t memory = 0;
  /// Of this loader's device.
  std::size_t device = 0;
  /// For this dataset. It outlives the process.
  std::size_t disk = 0;
  /// For `disk`. By default, the user's cache folder.
  std::filesystem::path folder{};
};

/// What each tier holds.
struct CacheBytes {
  std::size_t device = 0;
  std::size_t memory = 0;
  std::size_t disk = 0;
};

}  // namespace pinfeed
