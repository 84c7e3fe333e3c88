#pragma once

#include <cstdint>
#include <vector>

#include "decoders/jpeg/header.h"

namespace pinfeed::detail {

/// Writes the shortest JPEG header that describes the same scan as `header`, which describe_scan
/// must accept. The result has no metadata, and so no orientation.
std::vector<std::uint8_t> write_jpeg_header(const JpegHeader& header);

}  // namespace pinfeed::detail
