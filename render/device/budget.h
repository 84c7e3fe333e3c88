#pragma once

#include <cstddef>

#include "render/batch_writer.h"

namespace pinfeed::detail {

/// The sizes of a ring slot and of each queue's device memory. They are fixed when a loader is
/// made.
struct Budget {
  Budget() = default;
  /// Throws if a batch's pixels cannot fit a slot or the device.
  explicit Budget(const BatchSpec& spec);

  /// The room that an image's pixels take in a slot.
  static std::size_t pixel_bytes(Size size);

  /// The size of a RowFinish with its patches. A slot starts with one for each row and view.
  std::size_t finish_bytes = 0;
  /// What a row usually takes in a slot if the host brings it to its views' sizes.
  std::size_t host_row_bytes = 0;
  std::size_t slot_bytes = 0;
  /// The scratch in which JPEGs are decoded. It starts with the rows' statuses.
  std::size_t scratch_bytes = 0;
  std::size_t status_bytes = 0;
  /// The work area, which holds the images between passes.
  std::size_t work_bytes = 0;
  /// The buffer of RGBX rows that `compose` reads. It suits the largest view of known size that is
  /// erased or mixed.
  std::size_t levels_bytes = 0;
};

}  // namespace pinfeed::detail
