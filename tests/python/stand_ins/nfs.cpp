// Preloaded, it makes every file system behave as NFS does between two machines: there are no files
// without a name, and the lock of a folder is not shared. With $NO_LOCKS no lock is.
#include <linux/fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, unsigned mode) {
  if ((flags & O_TMPFILE) != O_TMPFILE)
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
  errno = EOPNOTSUPP;
  return -1;
}

int lock_file(int descriptor, int operation) asm("flock");  // a struct has that name
int lock_file(int descriptor, int operation) {
  struct stat status {};
  fstat(descriptor, &status);
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (S_ISDIR(status.st_mode) || std::getenv("NO_LOCKS") != nullptr) return 0;
  return static_cast<int>(syscall(SYS_flock, descriptor, operation));
}

int fstatfs(int /*descriptor*/, struct statfs* system) {
  system->f_type = 0x6969;
  return 0;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
