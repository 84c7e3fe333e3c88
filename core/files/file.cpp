#include "core/files/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace pinfeed::detail {

namespace {

/// O_NONBLOCK keeps a named pipe from hanging the open. A regular file heeds it only while another
/// process, such as a file server, holds a lease on it, and that is worth waiting for.
int open_to_read(const char* path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  while (descriptor < 0 && (errno == EWOULDBLOCK || errno == EINTR)) {
    descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (errno != EINTR) break;
  }
  return descriptor;
}

}  // namespace

File::File(const char* path) : descriptor_(open_to_read(path)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category());
  struct stat status {};
  int error = fstat(descriptor_, &status) == 0 ? 0 : errno;
  if (error == 0 && !S_ISREG(status.st_mode)) error = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
  if (error != 0) {
    close(descriptor_);
    throw std::system_error(error, std::generic_category());
  }
  size_ = static_cast<std::size_t>(status.st_size);
}

File::~File() { close(descriptor_); }

std::size_t File::read(std::size_t offset, std::span<std::uint8_t> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = pread(descriptor_, into.data() + done, into.size() - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category());
    }
  }
  return done;
}

}  // namespace pinfeed::detail
