#pragma once

#include <cstdint>
#include <vector>

#include "decoders/jpeg/header.h"

namespace pinfeed::detail {

/// The shortest header that read_jpeg_header and describe_scan read as they do this one, which
/// describe_scan takes. It has no metadata, and so no orientation.
std::vector<std::uint8_t> write_jpeg_header(const JpegHeader& header);

}  // namespace pinfeed::detail
