#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "sources/shards/published_index.h"
#include "sources/shards/shard_file.h"
#include "storage/store.h"

namespace pinfeed::detail {

/// A dataset's shards, open, and what their index is to come from.
struct Shards {
  struct Spec {
    /// As for expand_shards.
    std::vector<std::string> patterns;
    bool (*is_shard)(std::string_view name);
    Storage storage;
    /// The path or URL of a published index, or empty.
    std::string index;
  };

  explicit Shards(const Spec& spec);

  Store store;
  std::deque<ShardFile> files;
  std::optional<PublishedIndex> published;
  /// The indexes that were used to open the shards, which are the ones to publish.
  IndexesByFormat used;
};

}  // namespace pinfeed::detail
