#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "cache/pinned_chunks.h"
#include "cache/shared_memory.h"
#include "cache/tier.h"

namespace pinfeed::detail {

/// Entries in memory that a machine's ranks share. It is a hash table with chains, to which entries
/// are only ever added, each by one atomic exchange once it is whole. So there is no lock, and a
/// rank that is killed at any moment wastes at most the room that it had reserved.
class MemoryTier final : public Tier {
 public:
  /// Those that give the same `dataset` and `bytes` share it. With a `device`, it is pinned. Throws
  /// std::system_error.
  MemoryTier(const std::string& dataset, std::size_t bytes, const Device* device, Notices& notices);

  /// Starts to pin room for so many bytes.
  void prepare(std::size_t expected_bytes);

  std::size_t used_bytes() const override;
  std::size_t free_bytes() const override;
  const EntryHead* find(SampleKey key) const override;
  KeptBody body_of(const EntryHead& head) override;
  EntryHead* reserve(std::string_view head) override;
  void write_body(const EntryHead& head, Bytes body) override;
  void publish(EntryHead& head) override;

 private:
  std::atomic_ref<std::uint64_t> word_at(std::size_t offset) const;
  std::size_t offset_of(const void* bytes) const;
  std::size_t bucket_of(SampleKey key) const;
  /// False, now and from now on, if the machine cannot spare the pages.
  bool commit(std::size_t offset, std::size_t size);

  Notices& notices_;
  SharedMemory memory_;
  std::size_t buckets_;
  std::size_t first_entry_;
  std::atomic<bool> is_starved_ = false;
  std::optional<PinnedChunks> pinned_;
};

}  // namespace pinfeed::detail
