#include "core/files/cache_entry.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <random>
#include <thread>
#include <utility>

#include "core/files/cache.h"
#include "core/files/descriptor.h"
#include "core/hashing/digest.h"
#include "core/messages/progress.h"
#include "core/messages/warnings.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

/// How the names of this machine's drafts start. The writer's process id follows.
std::string draft_prefix() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return text("draft-", std::hex, Digest().add(host.data()).value(), "-");
}

/// Removes what killed writers left: the drafts of this machine's dead processes, and any that
/// nobody has written to for an hour.
void remove_abandoned_drafts(const std::filesystem::path& folder) {
  const std::string ours = draft_prefix();
  const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    if (!name.starts_with("draft")) continue;
    std::error_code gone;
    const bool writer_is_dead =
        name.starts_with(ours) &&
        kill(static_cast<pid_t>(std::strtol(&name[ours.size()], nullptr, 10)), 0) != 0 &&
        errno == ESRCH;
    if (writer_is_dead || file.last_write_time(gone) < long_ago)
      std::filesystem::remove(file, gone);
  }
}

bool is_locked_by_another(int descriptor) {
  return descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

bool is_safe_to_map(int descriptor) {
  constexpr long kZfs = 0x2fc12fc1;
  constexpr std::array<long, 7> kLocal{EXT4_SUPER_MAGIC,
                                       XFS_SUPER_MAGIC,
                                       BTRFS_SUPER_MAGIC,
                                       TMPFS_MAGIC,
                                       F2FS_SUPER_MAGIC,
                                       OVERLAYFS_SUPER_MAGIC,
                                       kZfs};
  struct statfs system {};
  return fstatfs(descriptor, &system) == 0 && std::ranges::count(kLocal, system.f_type) != 0;
}

std::filesystem::path cache_entry(std::string_view shelf, std::string_view key) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return {};
  return std::filesystem::absolute(folder) / shelf / text(std::hex, Digest().add(key).value()) /
         "data";
}

EntryLock::EntryLock(const std::filesystem::path& entry) : file_(entry.parent_path() / "lock") {
  for (int tries = 1; !entry.empty() && !try_to_take(); ++tries) {
    release();
    if (tries == 500 && isatty(STDERR_FILENO) != 0) {
      tell("waiting for another process to write " + entry.string());
    }
    if (on_progress) on_progress();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

EntryLock::~EntryLock() {
  if (folder_descriptor_ < 0) return;
  unlink(file_.c_str());
  release();
  rmdir(file_.parent_path().c_str());  // which fails, as it should, if an entry was made
}

bool EntryLock::try_to_take() {
  std::error_code failed;
  std::filesystem::create_directories(file_.parent_path(), failed);
  folder_descriptor_ = open(file_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (is_locked_by_another(folder_descriptor_)) return false;
  file_descriptor_ = open(file_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
  if (file_descriptor_ < 0) return true;
  if (is_locked_by_another(file_descriptor_)) return false;
  // Its last holder may have removed the file since it was opened here.
  struct stat locked {};
  struct stat named {};
  return fstat(file_descriptor_, &locked) == 0 && stat(file_.c_str(), &named) == 0 &&
         locked.st_ino == named.st_ino;
}

void EntryLock::release() {
  for (int* descriptor : {&file_descriptor_, &folder_descriptor_}) {
    if (*descriptor < 0) continue;
    flock(*descriptor, LOCK_UN);  // closing is not enough if a child was forked meanwhile
    close(std::exchange(*descriptor, -1));
  }
}

void NewEntries::add(const std::filesystem::path& entry) {
  const std::lock_guard lock(mutex_);
  entries_.push_back(entry);
}

void NewEntries::remove_all() {
  const std::lock_guard lock(mutex_);
  for (const std::filesystem::path& entry : std::exchange(entries_, {})) {
    unlink(entry.c_str());
    rmdir(entry.parent_path().c_str());
  }
}

EntryDraft::EntryDraft(std::filesystem::path entry)
    : entry_(std::move(entry)),
      name_(entry_.parent_path() / text(draft_prefix(), getpid(), "-", std::random_device()())) {
  std::filesystem::create_directories(entry_.parent_path());
  remove_abandoned_drafts(entry_.parent_path());
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = open(entry_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (descriptor_ >= 0) return;
  descriptor_ = open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  require_call(descriptor_ >= 0);
  has_name_ = true;
}

EntryDraft::~EntryDraft() {
  close(descriptor_);
  if (has_name_) unlink(name_.c_str());
}

void EntryDraft::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    require_call(count >= 0 || errno == EINTR);
    if (count > 0) bytes.remove_prefix(count);
  }
}

bool EntryDraft::commit(const std::function<bool()>& is_good) {
  require_call(fdatasync(descriptor_) == 0);
  const std::string self = has_name_ ? name_.string() : text("/proc/self/fd/", descriptor_);
  const auto link_as = [&](const std::filesystem::path& name) {
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  // A link never replaces a file, so of writers that did not see each other's lock, one wins.
  if (link_as(entry_)) return true;
  if (is_good()) return false;
  if (!has_name_) require_call(has_name_ = link_as(name_));
  std::filesystem::rename(name_, entry_);
  has_name_ = false;
  return true;
}

}  // namespace pinfeed::detail
