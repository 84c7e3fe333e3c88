#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "storage/fetching/fetch.h"

namespace pinfeed::detail {

/// Fills the span from an offset, and returns how much of it there was.
using ReadAt = std::function<std::size_t(std::uint64_t offset, std::span<std::uint8_t> into)>;

/// A file that is read in pieces, wherever it lies: a shard, an archive or an index. Safe on any
/// thread.
class StoredFile {
 public:
  struct Facts {
    /// As the user gave it, less any credentials.
    std::string name;
    /// The same in every process and working folder, and without credentials too.
    std::string identity;
    std::uint64_t size = 0;
    /// Changes when the contents do.
    std::uint64_t version = 0;
    /// For this long, a change could still leave `version` as it is.
    std::chrono::nanoseconds unsettled_for{0};
    bool is_remote = false;
  };

  explicit StoredFile(Facts when_opened) : facts(std::move(when_opened)) {}
  virtual ~StoredFile() = default;

  /// It reads less only at the file's end. Errors are those of read_file, and a remote file that
  /// has changed is a SourceError.
  virtual std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const = 0;

  /// What fetches these bytes ahead of `read`.
  virtual Request request(std::uint64_t offset, std::uint64_t size) const = 0;

  /// For one thread that goes through the file from front to back, perhaps in small steps. A remote
  /// file is fetched once, in large pieces and ahead of the reads. The file must outlive it.
  virtual ReadAt stream() const = 0;

  const Facts facts;
};

}  // namespace pinfeed::detail
