// liblmdb maps a database and trusts it, so a page that is missing or damaged would crash the
// process. These checks come first. They read the file, and not a mapping.
#pragma once

#include <optional>

#include "sources/shards/window.h"

namespace pinfeed::detail {

/// The file's bytes up to the end of its second header. Every commit changes them. Throws
/// ShardDamage if the file is no LMDB database that liblmdb 0.9 reads.
std::string lmdb_headers(ShardWindow& window);

/// Throws ShardDamage unless liblmdb can safely go through all the keys, and every value lies in
/// the file. Returns the offset of the first key, if there is one.
std::optional<std::uint64_t> check_lmdb_pages(ShardWindow& window);

}  // namespace pinfeed::detail
