#include "storage/local/stamp.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "core/hashing/digest.h"

namespace pinfeed::detail {

Stamp::Stamp(const std::string& path) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    error = errno;
    return;
  }
  bytes = static_cast<std::uint64_t>(status.st_size);
  inode = status.st_ino;
  // Programs put the modification time back, but cannot set the change time.
  Digest digest;
  for (const timespec time : {status.st_mtim, status.st_ctim}) {
    digest.add(time.tv_sec).add(time.tv_nsec);
  }
  value = digest.add(bytes).add(status.st_ino).value();

  // The kernel's clock for files ticks every 10 ms at worst, and FAT's every two seconds.
  const std::chrono::nanoseconds tick = status.st_ctim.tv_nsec == 0 ? 2020ms : 20ms;
  const auto changed = status.st_ctim.tv_sec * 1s + status.st_ctim.tv_nsec * 1ns;
  unsettled_for = std::clamp<std::chrono::nanoseconds>(changed + tick - now, 0ns, tick);
}

}  // namespace pinfeed::detail
