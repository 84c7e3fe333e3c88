#pragma once

#include "sources/shards/window.h"

namespace pinfeed::detail {

/// Whether a file that starts with `head` is a gzip or zlib stream. Throws ShardDamage if it has a
/// compression that cannot be unpacked.
bool is_deflated(std::string_view head);

/// Gives the unpacked bytes to `out`, piece by piece. Throws ShardDamage.
void inflate_shard(ShardWindow& packed, const std::function<void(std::string_view)>& out);

}  // namespace pinfeed::detail
