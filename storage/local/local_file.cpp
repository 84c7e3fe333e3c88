#include "storage/local/local_file.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/files/descriptor.h"
#include "core/system/epochs.h"
#include "storage/fetching/blocking_fetcher.h"
#include "storage/local/read_file.h"

namespace pinfeed::detail {
namespace {

/// Over all sources, because the limit is the process's.
std::atomic<std::size_t> files_kept_open = 0;

/// Other files are opened for each read, as a folder's images are.
std::size_t most_files_kept_open() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<std::size_t>(limit.rlim_cur / 8, 256);
}

/// Failures are left for the read itself to report.
Reply advise_the_kernel(const Request& request) {
  const Descriptor file(open(request.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const std::uint64_t size = request.kind == Request::Kind::range ? request.size : 0;
  if (file) {
    posix_fadvise(file.get(), static_cast<off_t>(request.offset), static_cast<off_t>(size),
                  POSIX_FADV_WILLNEED);
  }
  return {};
}

class LocalFetcher final : public BlockingFetcher {
 public:
  // The advice does not wait for the bytes, but on NFS opening a file is a round trip.
  LocalFetcher() : BlockingFetcher(16, advise_the_kernel) {}
  bool is_remote() const override { return false; }
};

}  // namespace

Fetcher& local_fetcher() {
  static LocalFetcher fetcher;
  return fetcher;
}

LocalFile::LocalFile(const std::string& path, const Stamp& stamp, IfReplaced if_replaced)
    : StoredFile({path, std::filesystem::absolute(path).string(), stamp.bytes, stamp.value,
                  stamp.unsettled_for}),
      inode_(stamp.inode),
      if_replaced_(if_replaced) {}

LocalFile::~LocalFile() {
  if (const File* file = kept_.load()) {
    delete file;
    --files_kept_open;
  }
}

bool LocalFile::is_replaced() const {
  const std::uint64_t epoch = epochs_begun;
  if (if_replaced_ == IfReplaced::read_the_new && looked_at_epoch_ != epoch && !replaced_) {
    if (const Stamp now(facts.identity); now.error == 0 && now.inode != inode_) replaced_ = true;
    looked_at_epoch_ = epoch;
  }
  return replaced_;
}

std::size_t LocalFile::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
  if (const File* kept = kept_.load(); !is_replaced() && kept != nullptr) {
    try {
      return kept->read(offset, into);
    } catch (const std::system_error&) {  // the handle may be stale: go on with a new one
    }
  }
  return with_retries(facts.name, [&] {
    auto file = std::make_unique<const File>(facts.identity.c_str());
    const std::size_t count = file->read(offset, into);
    const File* none = nullptr;
    if (files_kept_open < most_files_kept_open() &&
        kept_.compare_exchange_strong(none, file.get())) {
      ++files_kept_open;
      file.release();  // NOLINT(bugprone-unused-return-value): kept_ has it
    }
    return count;
  });
}

Request LocalFile::request(std::uint64_t offset, std::uint64_t size) const {
  return {&local_fetcher(), facts.identity, Request::Kind::range, offset, size};
}

// It has a descriptor of its own, however many files are open.
ReadAt LocalFile::stream() const {
  const auto file = with_retries(
      facts.name, [&] { return std::make_shared<const File>(facts.identity.c_str()); });
  return [this, file](std::uint64_t offset, std::span<std::uint8_t> into) {
    try {
      return file->read(offset, into);
    } catch (const std::system_error&) {
      return read(offset, into);
    }
  };
}

}  // namespace pinfeed::detail
