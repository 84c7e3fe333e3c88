#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "cache/notices.h"
#include "cache/tier.h"

namespace pinfeed::detail {

/// Entries whose bodies lie in a device's memory, which is taken in chunks as they come. Their
/// heads stay on the host.
class DeviceTier final : public Tier {
 public:
  DeviceTier(const Device& device, std::size_t bytes, Notices& notices);

  std::size_t used_bytes() const override { return used_; }
  std::size_t free_bytes() const override { return free_; }
  const EntryHead* find(SampleKey key) const override;
  KeptBody body_of(const EntryHead& head) override;
  EntryHead* reserve(std::string_view head) override;
  void write_body(const EntryHead& head, Bytes body) override;
  void publish(EntryHead& head) override;

 private:
  /// It stands before each head.
  struct Place {
    Memory* chunk;
    std::size_t offset;
  };

  /// Under mutex_.
  bool add_chunk(std::size_t least_bytes);

  const Device queue_;
  Notices& notices_;
  std::size_t chunk_bytes_;

  mutable std::mutex mutex_;
  // These change under mutex_.
  std::vector<std::unique_ptr<Memory>> chunks_;
  std::size_t unallocated_;        // of its limit
  std::size_t left_in_chunk_ = 0;  // the last one
  std::deque<std::string> heads_;
  std::unordered_multimap<std::uint64_t, const EntryHead*> by_place_;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> free_;
};

}  // namespace pinfeed::detail
