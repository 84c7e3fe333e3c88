#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "sources/parquet/block_part.h"

namespace pinfeed::detail {

/// The blocks that are in memory: those that a loader holds, and those that were read last. Safe on
/// any thread.
class LiveBlocks {
 public:
  /// The most memory that recently read blocks may take. Two are kept even if they take more.
  static constexpr std::size_t kRecentBytes = 64 << 20;

  struct Key {
    std::size_t file;
    std::uint64_t version;
    std::uint64_t offset;

    // clang-tidy 14 takes the 0 in the generated body for a null pointer.
    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  using Make = std::function<std::shared_ptr<BlockPart>()>;

  /// Finds or makes the block. It stays in memory only as long as someone holds it.
  std::shared_ptr<BlockPart> find(const Key& key, const Make& make);
  /// As find, but the block is also kept among the recent ones, for whoever reads its other rows.
  std::shared_ptr<BlockPart> find_and_keep(const Key& key, const Make& make);

 private:
  using Recent = std::list<std::pair<Key, std::shared_ptr<BlockPart>>>;
  struct Entry {
    std::weak_ptr<BlockPart> part;
    std::optional<Recent::iterator> recent;
  };

  std::shared_ptr<BlockPart> find_locked(const Key& key, const Make& make);

  std::mutex mutex_;  // guards every field below
  std::map<Key, Entry> entries_;
  std::size_t sweep_at_ = 0;  // when there are this many entries, the dead ones are erased
  Recent recent_;             // the latest first
  std::size_t recent_bytes_ = 0;
};

}  // namespace pinfeed::detail
