#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "pinfeed/image.h"
#include "pinfeed/plan.h"
#include "render/batching.h"

namespace pinfeed::detail {

struct View;

/// How a view's 8-bit pixels become a tensor. Normalize and the dtype are one table for each
/// channel, so the host and the device have no arithmetic to disagree on.
struct OutputFormat : PictureFormat {
  /// Throws std::invalid_argument for a combination that cannot work.
  OutputFormat(const View& view, std::optional<DType> wanted, Layout memory_layout,
               int channel_count);

  /// Entry 256 * channel + level holds the element's bits.
  std::array<std::uint32_t, 768> table{};
  /// The same entries before rounding to the dtype, for pixels that are still to be erased or
  /// mixed.
  std::array<float, 768> values{};

  /// Writes one sample on the host, at the top left of `canvas`.
  void write(ImageView image, Size canvas, std::byte* sample) const;
};

}  // namespace pinfeed::detail
