#pragma once

#include "pinfeed/sources/shards.h"
#include "sources/shards/shard_index.h"

namespace pinfeed::detail {

/// An extension in lower case and without its dot: "jpg" for ".JPG".
std::string as_extension(std::string_view given);

/// Throws std::invalid_argument for options that no shards could suit.
void check_tar_options(const WebDatasetOptions& options);

/// Indexes tar shards, and decides whether labels that are made of digits are ids or names.
ShardIndex index_tars(Shards& shards, const WebDatasetOptions& options, NewEntries& made);

}  // namespace pinfeed::detail
