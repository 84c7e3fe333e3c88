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
  /// Whether a file that starts so is of the format as it is, and not compressed.
  bool (*is_plain)(std::string_view head);
  /// Throws ShardDamage.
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
  /// The class names that a checkpoint knows the dataset by: those of the shards' usual index.
  std::vector<std::string> names_in_digest = summary.class_names;
};

/// The published one, or else from the cache, or else by reading the shards. It leaves the
/// compressed ones unpacked.
ShardIndex index_shards(Shards& shards, const ShardFormat& format, NewEntries& made);

}  // namespace pinfeed::detail
