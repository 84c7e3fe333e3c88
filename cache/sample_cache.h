#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/device_tier.h"
#include "cache/disk_tier.h"
#include "cache/memory_tier.h"
#include "pinfeed/cache.h"
#include "pinfeed/image.h"

namespace pinfeed::detail {

/// An entry, or room for one, in the device or the memory tier.
struct Held {
  Tier* tier = nullptr;
  const EntryHead* head = nullptr;

  explicit operator bool() const { return head != nullptr; }
  KeptImage image() const { return {head->layout, head->jpeg_header(), tier->body_of(*head)}; }
};

/// The three tiers together. Under a shuffle every sample is equally likely to come next, so they
/// fill once, fastest first, and evict nothing. Safe on any thread.
class SampleCache {
 public:
  struct Spec {
    Cache sizes;
    /// Those that give the same share the memory and the disk tier.
    std::string dataset;
    std::size_t samples;
    /// A guess at what all of its entries take, or 0.
    std::size_t expected_bytes;
    Device device;
    bool device_decodes;
  };

  /// A tier that cannot be had is left out, with a warning.
  explicit SampleCache(const Spec& spec);

  CacheBytes used_bytes() const;
  std::vector<std::string> take_warnings() { return notices_.take(); }

  Held find(SampleKey key) const;
  bool holds(SampleKey key) const { return find(key) || (disk_ && disk_->holds(key)); }
  /// Null if it is not on disk. Otherwise the entry lies in memory that `sample` allocated.
  const EntryHead* read_from_disk(SampleKey key, Sample& sample) const;

  bool has_room_for(std::size_t bytes) const;
  /// Whether a new entry must pass through the host, to be written to disk.
  bool disk_wants(std::size_t bytes) const;

  /// Room with this head in it, in the first tier that has some.
  Held reserve(std::string_view head);
  static void publish(Held room) { room.tier->publish(*const_cast<EntryHead*>(room.head)); }
  /// Returns whether the entry is on disk now.
  bool write_to_disk(std::string_view head, Bytes body);

 private:
  Notices notices_;
  std::size_t samples_;
  std::size_t expected_bytes_;
  std::optional<DeviceTier> device_;
  std::optional<MemoryTier> memory_;
  std::optional<DiskTier> disk_;
  std::vector<Tier*> tiers_;  // the first two, where they exist
};

}  // namespace pinfeed::detail
