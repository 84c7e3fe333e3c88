// Large files in the cache folder, which many processes share and any of them may die writing.
#pragma once

#include <filesystem>
#include <string_view>

namespace pinfeed::detail {

/// The file for `key`, which has a folder to itself. Empty if there is no cache folder.
std::filesystem::path cache_entry(std::string_view shelf, std::string_view key);

/// Waits until no other process makes the entry. The lock is on its folder, so it is no file, and
/// ends with its process. It only saves work: where it cannot be had, it does nothing.
class EntryLock {
 public:
  explicit EntryLock(const std::filesystem::path& entry);
  EntryLock(const EntryLock&) = delete;
  EntryLock& operator=(const EntryLock&) = delete;
  ~EntryLock();

 private:
  std::filesystem::path folder_;
  int descriptor_ = -1;
};

/// An entry being written, which has no name until it is whole. Failures are std::system_error.
class EntryDraft {
 public:
  explicit EntryDraft(std::filesystem::path entry);
  EntryDraft(const EntryDraft&) = delete;
  EntryDraft& operator=(const EntryDraft&) = delete;
  ~EntryDraft();

  void write(std::string_view bytes) const;
  /// Takes the place of any earlier entry. Those who have that one open keep it.
  void commit();

 private:
  std::filesystem::path entry_;
  std::filesystem::path name_;  // only on a file system that has no nameless files
  int descriptor_ = -1;
};

}  // namespace pinfeed::detail
