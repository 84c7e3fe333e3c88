// Files in the cache folder, which many processes share and any of them may die writing.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

namespace pinfeed::detail {

/// The file for `key`, which has a folder to itself. Empty if there is no cache folder.
std::filesystem::path cache_entry(std::string_view shelf, std::string_view key);

/// Whether a mapping of a file in the cache stays readable when another process replaces the file.
/// On a network's file system it does not, and touching it then ends the process.
bool is_safe_to_map(int descriptor);

/// Waits until no other process, on any machine, makes the entry. The lock ends with its process.
/// It only saves work: where it cannot be had, it does nothing.
class EntryLock {
 public:
  explicit EntryLock(const std::filesystem::path& entry);
  EntryLock(const EntryLock&) = delete;
  EntryLock& operator=(const EntryLock&) = delete;
  ~EntryLock();

 private:
  /// False if another process has it.
  bool try_to_take();
  void release();

  std::filesystem::path file_;
  /// NFS shares only the locks of files that are open for writing. Release 0.1 locks the folder.
  int file_descriptor_ = -1;
  int folder_descriptor_ = -1;
};

/// The entries that were written while one dataset was opened. Safe on any thread.
class NewEntries {
 public:
  void add(const std::filesystem::path& entry);
  /// For a dataset that proves unreadable.
  void remove_all();

 private:
  std::mutex mutex_;
  std::vector<std::filesystem::path> entries_;  // under mutex_
};

/// An entry being written, which nobody sees until it is whole. Any number may be written at once.
/// Failures are std::system_error.
class EntryDraft {
 public:
  explicit EntryDraft(std::filesystem::path entry);
  EntryDraft(const EntryDraft&) = delete;
  EntryDraft& operator=(const EntryDraft&) = delete;
  ~EntryDraft();

  void write(std::string_view bytes) const;
  /// Becomes the entry, and returns true. But if there is one already and `is_good()`, others may
  /// be reading it, so it stays.
  bool commit(const std::function<bool()>& is_good);

 private:
  std::filesystem::path entry_;
  std::filesystem::path name_;  // no other draft has it
  bool has_name_ = false;       // before the commit, only where a file cannot be without one
  int descriptor_ = -1;
};

}  // namespace pinfeed::detail
