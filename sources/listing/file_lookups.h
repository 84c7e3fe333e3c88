#pragma once

#include "sources/listing/file_finder.h"
#include "sources/listing/listing.h"

namespace pinfeed::detail::listing {

/// As parse_listing, whose questions about which cells name files are put to `finder`. A cell that
/// is itself a URL is never looked up, because its column may only say where an image came from.
Listing parse_with_lookups(std::string bytes, const FileListOptions& options,
                           const FileFinder& finder);

}  // namespace pinfeed::detail::listing
