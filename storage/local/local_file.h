#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "core/files/file.h"
#include "storage/local/stamp.h"
#include "storage/stored_file.h"

namespace pinfeed::detail {

/// Asks the kernel to read files into its page cache, on threads of its own.
Fetcher& local_fetcher();

/// Adds what read_file will ask of storage.
inline void locate_file(std::string path, Wanted& wanted) {
  wanted.requests.push_back({&local_fetcher(), std::move(path)});
}

class LocalFile final : public StoredFile {
 public:
  /// What is read once the file's name has come to mean another file.
  enum class IfReplaced { read_the_new, keep_the_old };

  /// `stamp` is that of `path`, and has no error.
  LocalFile(const std::string& path, const Stamp& stamp,
            IfReplaced if_replaced = IfReplaced::read_the_new);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override;

  std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const override;
  Request request(std::uint64_t offset, std::uint64_t size) const override;
  ReadAt stream() const override;

 private:
  /// Looks at the file's name once in each epoch.
  bool is_replaced() const;

  std::uint64_t inode_;
  IfReplaced if_replaced_;
  /// Owned. Set once, by a reader, if the process can spare a descriptor.
  mutable std::atomic<const File*> kept_ = nullptr;
  mutable std::atomic<std::uint64_t> looked_at_epoch_ = 0;
  mutable std::atomic<bool> replaced_ = false;
};

}  // namespace pinfeed::detail
