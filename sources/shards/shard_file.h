#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "core/files/cache_entry.h"
#include "core/messages/progress.h"
#include "storage/stored_file.h"

namespace pinfeed::detail {

/// One shard's bytes: in place, or unpacked if it is compressed.
class ShardFile {
 public:
  explicit ShardFile(std::shared_ptr<const StoredFile> file) : original_(std::move(file)) {}
  ShardFile(const ShardFile&) = delete;
  ShardFile& operator=(const ShardFile&) = delete;
  ~ShardFile();

  /// The shard as it lies in storage, compressed or not.
  const StoredFile& original() const { return *original_; }
  const std::string& name() const { return original_->facts.name; }
  std::uint64_t size() const { return in_memory_ ? in_memory_->size() : size_; }
  bool is_unpacked() const { return in_memory_ || copy_; }

  /// Returns whether there is a fresh unpacked copy in the cache. If so, reads use it from now on.
  bool find_unpacked();
  /// As find_unpacked, but makes the copy if need be: in memory, if the cache cannot take it.
  /// Before it stores anything it passes the first unpacked bytes to `begin`, which may throw to
  /// refuse them. It counts compressed bytes in `progress`.
  void unpack(Progress& progress, const std::function<void(std::string_view)>& begin,
              NewEntries& made);

  /// These three are as StoredFile's read, request and stream, and safe on any thread.
  std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const;
  void want(std::uint64_t offset, std::uint64_t size, Wanted& wanted) const;
  ReadAt stream() const;

 private:
  /// Looks, once in each epoch, whether the original of an unpacked shard has changed.
  void warn_if_changed() const;

  std::shared_ptr<const StoredFile> original_;
  std::unique_ptr<const StoredFile> copy_;  // in the cache
  std::uint64_t size_ = original_->facts.size;
  std::optional<std::string> in_memory_;
  mutable std::atomic<std::uint64_t> looked_at_epoch_ = 0;
  mutable std::atomic<bool> has_warned_ = false;
};

}  // namespace pinfeed::detail
