#pragma once

#include "sources/index/index.h"
#include "sources/shards/shards.h"
#include "sources/shards/table.h"
#include "sources/shards/window.h"

namespace pinfeed::detail {

/// What differs between kinds of shards, up to the index.
struct ShardFormat {
  /// The format's name and every option that `scan` depends on.
  std::string key;
  /// The label's column; empty for none.
  std::string label;
  /// Whether a file that starts with `head` is in this format, uncompressed.
  bool (*is_plain)(std::string_view head);
  /// Adds each of a shard's samples to the table. Throws ShardDamage.
  std::function<void(ShardWindow&, ShardTable&)> scan;
  /// If set, it takes the place of `scan` for a whole shard, and can look at the file itself.
  std::function<void(const ShardFile&, ShardWindow&, ShardTable&)> scan_file{};
};

/// Where every sample of some shards is.
struct ShardIndex {
  struct Part {
    bool packed = false;
    std::vector<std::string_view> columns;  ///< by the shard's own ids
    std::string_view labels;                ///< a word for each sample, if labels are classes
  };

  /// `stamps` is a hash of the shards' stamps.
  static Index assemble(std::vector<ShardTable> tables, std::string_view label, std::string stamps);
  explicit ShardIndex(Index sections);

  Index index;
  ShardSummary summary;
  Rows rows;
  std::vector<Part> parts;
  /// The class names that go into the source's digest. If tar shards are indexed a second time (see
  /// tar_index.cpp), these stay the names in the first index, so that checkpoints still match.
  std::vector<std::string> names_in_digest = summary.class_names;
};

/// The shards' index: the published one, or else the cached one, or else one made by reading them.
/// Compressed shards are unpacked too.
ShardIndex index_shards(Shards& shards, const ShardFormat& format, NewEntries& made);

}  // namespace pinfeed::detail
