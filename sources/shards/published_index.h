#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>

#include "sources/index/index.h"
#include "sources/shards/shard_file.h"

namespace pinfeed::detail {

/// By ShardFormat::key.
using IndexesByFormat = std::map<std::string, Index>;

/// An index that was made once and lies beside its shards. It knows them by their sizes and by the
/// bytes at both of their ends, so it holds wherever they are copied.
class PublishedIndex {
 public:
  /// Throws SourceError if `file` is no such index, or is not that of these shards.
  PublishedIndex(const StoredFile& file, const std::deque<ShardFile>& shards);

  /// Throws SourceError if it was made with other options.
  const Index& for_format(const std::string& key) const;
  /// Throws the SourceError for an index that does not fit its shards.
  [[noreturn]] void refuse_as_stale(const std::string& sign) const;

  /// The file appears whole or not at all.
  static void write(const std::filesystem::path& path, const std::deque<ShardFile>& shards,
                    const IndexesByFormat& indexes);

 private:
  std::string name_;
  IndexesByFormat indexes_;
};

}  // namespace pinfeed::detail
