#pragma once

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <string>
#include <system_error>

#include "cache/entry.h"
#include "cache/notices.h"

namespace pinfeed::detail {

/// One dataset's entries on disk, a file each. Any number of processes use the folder at once. A
/// file that is torn or damaged fails its checksum, and is written again. Safe on any thread.
class DiskTier {
 public:
  /// `root` is a cache folder.
  DiskTier(const std::filesystem::path& root, const std::string& dataset, std::size_t bytes,
           Notices& notices);

  /// As it was when this process last looked.
  std::size_t used_bytes() const { return used_; }
  std::size_t free_bytes() const {
    return stopped_ ? 0 : limit_ - std::min<std::size_t>(used_, limit_);
  }
  std::size_t limit() const { return limit_; }

  /// Reads the entry into memory that `sample` allocates. Its body follows its head. Null if there
  /// is no sound one.
  const EntryHead* read(SampleKey key, Sample& sample) const;

  /// Whether there is such an entry, which may still prove stale or damaged.
  bool holds(SampleKey key) const;

  /// Takes the place of any other version of the sample. False if there is no room.
  bool write(std::string_view head, Bytes body);

 private:
  class Ledger;

  std::filesystem::path file_of(SampleKey key) const;
  void stop_writing(const std::system_error& error);

  std::filesystem::path folder_;
  std::string dataset_;
  std::size_t limit_;
  Notices& notices_;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<bool> stopped_ = false;  // writing has failed
  mutable std::atomic<bool> has_met_stale_ = false;
};

}  // namespace pinfeed::detail
