#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>

#include "sources/index/index.h"
#include "sources/shards/shard_file.h"

namespace pinfeed::detail {

/// The indexes of one set of shards, by ShardFormat::key.
using IndexesByFormat = std::map<std::string, Index>;

/// An index that was made once and lies beside its shards. It knows them by their sizes and by the
/// bytes at both of their ends, so it holds wherever they are copied.
class PublishedIndex {
 public:
  /// Throws SourceError if `file` is no such index, or is not that of these shards.
  PublishedIndex(const StoredFile& file, const std::deque<ShardFile>& shards);

  /// The index for that ShardFormat::key. Throws SourceError if the file was made with other
  /// options.
  const Index& for_format(const std::string& key) const;
  /// Throws the SourceError for an index that does not fit its shards.
  [[noreturn]] void refuse_as_stale(const std::string& evidence) const;

  /// Writes a published index. The file appears whole or not at all.
  static void write(const std::filesystem::path& path, const std::deque<ShardFile>& shards,
                    const IndexesByFormat& indexes);

 private:
  std::string name_;
  IndexesByFormat indexes_;
};

}  // namespace pinfeed::detail
