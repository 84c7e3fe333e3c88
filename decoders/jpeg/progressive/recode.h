#pragma once

#include <optional>
#include <vector>

#include "decoders/jpeg/progressive/decoder.h"
#include "decoders/jpeg/scan/indexed_scan.h"

namespace pinfeed::detail {

/// Writes a progressive JPEG's coefficients to `body` as a baseline scan with a seek index, which
/// is lossless. Returns nothing if the decoder declines the file, or a coefficient has no baseline
/// code.
std::optional<IndexedScan> recode(Bytes file, const JpegHeader& header, ProgressiveDecoder& decoder,
                                  std::vector<std::uint8_t>& body);

}  // namespace pinfeed::detail
