#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/arithmetic.h"
#include "decoders/jpeg/scan/description.h"

namespace pinfeed::detail {

/// What a decoder must know of a scan with a seek index.
struct IndexedScan {
  JpegHeader header;
  unsigned run_mcus;
};

/// A seek index and its scan, as the host makes them.
struct IndexedBody {
  std::optional<IndexedScan> scan;  ///< set once the bytes are whole
  std::vector<std::uint8_t> bytes;
};

/// The longest scan that is indexed or sent to a device, because bit positions have 32 bits.
constexpr std::size_t kMostScanGranules = std::size_t{1} << 24;

/// The zeros after a scan's last granule, for decoders that read ahead.
constexpr std::size_t kScanPadding = std::size_t{2} * kernel::GRANULE_BYTES;

/// The granules that a restart segment of `bytes` bytes takes. See index.cl for the extra bit.
inline std::size_t segment_granules(std::size_t bytes) { return bytes / kernel::GRANULE_BYTES + 1; }

inline std::size_t segment_count(const kernel::ScanImage& image) {
  return divide_up(image.mcus, image.segment_blocks / image.mcu_blocks);
}

/// An upper bound on the granules of a scan that takes `bytes` bytes in its file.
inline std::size_t scan_granules(const kernel::ScanImage& image, std::size_t bytes) {
  return bytes / kernel::GRANULE_BYTES + segment_count(image);
}

/// False if restart markers are so frequent that the seek index and the gaps between the segments
/// would add more than an eighth to the scan.
inline bool is_worth_indexing(const kernel::ScanImage& image, std::size_t bytes) {
  const std::size_t added = seek_point_bytes(image, choose_runs(image, bytes)) +
                            segment_count(image) * kernel::GRANULE_BYTES;
  return added <= bytes / 8 + 64 && scan_granules(image, bytes) <= kMostScanGranules;
}

}  // namespace pinfeed::detail
