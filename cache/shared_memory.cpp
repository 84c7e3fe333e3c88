#include "cache/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cctype>
#include <filesystem>
#include <system_error>
#include <thread>

#include "core/text.h"

namespace pinfeed::detail {
namespace {

/// Keeps ranks that start together from each making the memory. A socket's abstract name is held by
/// one process at a time, and is no file. After two seconds it goes on without.
Descriptor lock_name(const std::string& name) {
  Descriptor held(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX, {}};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  for (int tries = 0; tries < 2000; ++tries) {
    if (bind(held.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
        errno != EADDRINUSE)
      break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return held;
}

/// The files of a folder of /proc, which may vanish or be forbidden at any moment.
std::vector<std::filesystem::path> numbered_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code gone;
  for (std::filesystem::directory_iterator file(folder, gone), end; !gone && file != end;
       file.increment(gone)) {
    if (std::isdigit(file->path().filename().c_str()[0]) != 0) files.push_back(*file);
  }
  return files;
}

Descriptor find_open_memory(const std::string& name) {
  const std::filesystem::path wanted = text("/memfd:", name, " (deleted)");
  const auto points_to_it = [&](const std::filesystem::path& link) {
    std::error_code gone;
    return read_symlink(link, gone) == wanted;
  };
  for (const std::filesystem::path& process : numbered_files("/proc")) {
    for (const std::filesystem::path& link : numbered_files(process / "fd")) {
      if (!points_to_it(link)) continue;
      Descriptor file(open(link.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
      struct stat status {};
      // That process may have reused the number since, or may be another user's.
      if (fstat(file.get(), &status) == 0 && status.st_uid == geteuid() && status.st_size > 0 &&
          points_to_it(text("/proc/self/fd/", file.get()))) {
        return file;
      }
    }
  }
  return Descriptor();
}

}  // namespace

SharedMemory::SharedMemory(const std::string& name, const std::function<std::size_t()>& size) {
  {
    const Descriptor lock = lock_name(text(name, "-", geteuid()));
    file_ = find_open_memory(name);
    if (!file_) {
      file_ = Descriptor(memfd_create(name.c_str(), MFD_CLOEXEC));
      require_call(file_ && ftruncate(file_.get(), static_cast<off_t>(size())) == 0);
    }
  }
  const auto length = static_cast<std::size_t>(lseek(file_.get(), 0, SEEK_END));
  void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  require_call(start != MAP_FAILED);
  bytes_ = {static_cast<std::byte*>(start), length};
  madvise(start, length, MADV_DONTFORK);
  madvise(start, length, MADV_DONTDUMP);
}

SharedMemory::~SharedMemory() { munmap(bytes_.data(), bytes_.size()); }

bool SharedMemory::commit(std::size_t offset, std::size_t size) const {
  constexpr int kPopulateForWriting = 23;  // from Linux 5.14 on; it works on many threads at once
  const std::size_t into_page = offset % sysconf(_SC_PAGESIZE);
  if (madvise(&bytes_[offset - into_page], into_page + size, kPopulateForWriting) == 0) return true;
  return fallocate(file_.get(), 0, static_cast<off_t>(offset), static_cast<off_t>(size)) == 0;
}

}  // namespace pinfeed::detail
