#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "pinfeed/sample.h"
#include "storage/remote/remote.h"
#include "storage/zip/directory.h"

namespace pinfeed::detail {

/// A zip archive that is read in place, with one read for each member. Safe on any thread.
class ZipArchive {
 public:
  /// Throws as ZipDirectory does.
  explicit ZipArchive(std::shared_ptr<const StoredFile> file)
      : file_(std::move(file)), directory_(*file_) {}

  const StoredFile::Facts& facts() const { return file_->facts; }

  /// Null if there is no such file in it.
  const ZipMember* find(std::string_view name) const;
  /// The files and folders at any depth of `folder`, which is empty or ends in a slash.
  std::vector<ListedFile> list(std::string_view folder) const;

  /// Fills sample.bytes. A member that is damaged or too large is a SampleError. One that is packed
  /// in an unknown way, or whose archive has changed, is a SourceError.
  void read(const ZipMember& member, Sample& sample) const;
  /// Adds what `read` will ask of storage.
  void locate(const ZipMember& member, Wanted& wanted) const;

 private:
  void check_method(const ZipMember& member) const;
  /// Reads the member's extent into `into`, and returns the packed bytes within that.
  std::span<const std::uint8_t> read_packed(const ZipMember& member,
                                            std::span<std::uint8_t> into) const;
  [[noreturn]] void refuse_as_damaged(const char* cause) const;

  std::shared_ptr<const StoredFile> file_;
  ZipDirectory directory_;
};

}  // namespace pinfeed::detail
