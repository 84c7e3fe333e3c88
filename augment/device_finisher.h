#pragma once

#include <optional>

#include "augment/output_format.h"
#include "decoders/device/work_list.h"
#include "device/kernel.h"
#include "pinfeed/buffer_pool.h"

namespace pinfeed::detail {

/// The work of one view of a batch.
struct ViewLists {
  WorkList
      pixels;  ///< for each sample that the host decoded: its pixels, and its place in the batch
  WorkList tiles;  ///< for the others: a ResizeView, and a tile of it
};

/// The kernels that write one view's batch tensor. One thread uses it at a time.
class DeviceFinisher {
 public:
  /// `pool` also serves tuning.
  DeviceFinisher(const OutputFormat& format, bool with_scans, Tuning tuning, BufferPool& pool,
                 const Device& queue);

  /// `planes` is the decoder's scratch, or null if there are no tiles.
  void launch(const Device& queue, const Memory& slot, const Memory* planes, const ViewLists& lists,
              Size size, const Tensor& batch);

 private:
  const OutputFormat& format_;
  Buffer table_;
  Kernel finish_;
  std::optional<Kernel> resize_;
};

}  // namespace pinfeed::detail
