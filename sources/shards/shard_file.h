#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "core/cache_entry.h"
#include "core/file.h"
#include "core/progress.h"
#include "storage/stamp.h"

namespace pinfeed::detail {

/// One shard's bytes: in place, or unpacked if it is compressed.
class ShardFile {
 public:
  /// Throws SourceError if there is no such file.
  explicit ShardFile(const std::string& path);
  ShardFile(const ShardFile&) = delete;
  ShardFile& operator=(const ShardFile&) = delete;
  ~ShardFile();

  /// As the user gave it.
  const std::string& name() const { return name_; }
  const std::string& absolute_path() const { return path_; }
  const Stamp& stamp() const { return stamp_; }
  std::uint64_t size() const { return size_; }
  bool is_unpacked() const { return in_memory_ || read_path_ != path_; }

  /// Reads from the unpacked copy in the cache from now on, if it is there and fresh.
  bool find_unpacked();
  /// The same, but it makes the copy if need be: in memory, if the cache cannot take it. Before it
  /// starts it calls `begin` with the first unpacked bytes, which may throw. It counts compressed
  /// bytes in `progress`.
  void unpack(Progress& progress, const std::function<void(std::string_view)>& begin,
              NewEntries& made);

  /// Thread-safe, with the retries and errors of read_file. It reads less only at the file's end.
  std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const;

  /// For the many small reads of indexing, however many shards are open. Neither is thread-safe.
  void keep_open();
  void close();

 private:
  /// Notices, once in each epoch, that the shard's name has come to mean another file.
  void look_again() const;

  std::string name_;
  std::string path_;
  Stamp stamp_;
  std::string read_path_;
  std::uint64_t size_;
  std::optional<std::string> in_memory_;
  /// Owned. Set once, by a reader, if the process can spare a descriptor.
  mutable std::atomic<const File*> kept_ = nullptr;
  mutable std::atomic<std::uint64_t> looked_at_epoch_ = 0;
  mutable std::atomic<bool> replaced_ = false;
};

}  // namespace pinfeed::detail
