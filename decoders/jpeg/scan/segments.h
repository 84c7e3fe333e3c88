#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "decoders/bytes.h"
#include "decoders/jpeg/markers.h"
#include "decoders/jpeg/scan/unstuff.h"

namespace pinfeed::detail {

/// Steps through a scan's restart segments. A scan without restart markers is one segment.
class ScanSegments {
 public:
  /// `coded` runs from the scan's start to the end of the file.
  explicit ScanSegments(Bytes coded) : rest_(coded) {}

  /// Copies the next segment as unstuff() does, and returns its size.
  std::size_t copy_to(std::uint8_t* to) {
    const auto [read, written] = unstuff(rest_, to);
    rest_ = rest_.subspan(read);
    return written;
  }

  /// What has not been read.
  Bytes rest() const { return rest_; }

  /// Steps over the marker after a segment. Returns whether it is the restart marker that is due.
  bool pass_restart() { return take_marker() == markers::kRst0 + restarts_++ % 8; }

  /// Steps over the marker after the last segment. Returns whether it is one that ends a scan.
  bool pass_end() {
    const std::optional<int> marker = take_marker();
    return marker && *marker > markers::kTem && *marker / 8 != markers::kRst0 / 8;
  }

 private:
  std::optional<int> take_marker() {
    while (!rest_.empty()) {
      const std::uint8_t byte = rest_.front();
      rest_ = rest_.subspan(1);
      if (byte != 0xff) return byte;
    }
    return {};
  }

  Bytes rest_;
  int restarts_ = 0;
};

}  // namespace pinfeed::detail
