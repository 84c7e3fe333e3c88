#include "sources/index/cache_entry.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "core/cache.h"
#include "core/digest.h"
#include "core/text.h"
#include "sources/index/progress.h"

namespace pinfeed::detail {
namespace {

void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

}  // namespace

std::filesystem::path cache_entry(std::string_view shelf, std::string_view key) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return {};
  return std::filesystem::absolute(folder) / shelf / text(std::hex, Digest().add(key).value()) /
         "data";
}

EntryLock::EntryLock(const std::filesystem::path& entry) : folder_(entry.parent_path()) {
  std::error_code failed;
  std::filesystem::create_directories(folder_, failed);
  descriptor_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) return;
  try {
    for (int tries = 1; flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         ++tries) {
      if (tries == 500 && isatty(STDERR_FILENO) != 0) {
        std::fprintf(stderr, "pinfeed: waiting for another process to write %s\n", entry.c_str());
      }
      if (poll_for_interrupt) poll_for_interrupt();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

EntryLock::~EntryLock() {
  if (descriptor_ < 0) return;
  rmdir(folder_.c_str());       // which fails, as it should, if an entry was made
  flock(descriptor_, LOCK_UN);  // closing is not enough if a child was forked meanwhile
  close(descriptor_);
}

EntryDraft::EntryDraft(std::filesystem::path entry) : entry_(std::move(entry)) {
  std::filesystem::create_directories(entry_.parent_path());
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = open(entry_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (descriptor_ >= 0) return;
  // The name is fixed, so that the next writer clears away what a killed one left.
  name_ = entry_.parent_path() / "draft";
  unlink(name_.c_str());
  descriptor_ = open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  check_call(descriptor_ >= 0);
}

EntryDraft::~EntryDraft() {
  if (!name_.empty()) unlink(name_.c_str());
  close(descriptor_);
}

void EntryDraft::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    check_call(count >= 0 || errno == EINTR);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void EntryDraft::commit() {
  check_call(fdatasync(descriptor_) == 0);
  if (!name_.empty()) {
    std::filesystem::rename(name_, entry_);
    name_.clear();
    return;
  }
  // A link cannot replace a file. Who looks in between finds nothing, and waits for the lock.
  unlink(entry_.c_str());
  const std::string self = text("/proc/self/fd/", descriptor_);
  check_call(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, entry_.c_str(), AT_SYMLINK_FOLLOW) == 0 ||
             errno == EEXIST);
}

}  // namespace pinfeed::detail
