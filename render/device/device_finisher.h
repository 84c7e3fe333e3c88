#pragma once

#include <optional>

#include "decoders/jpeg/device/work_list.h"
#include "device/kernel.h"
#include "pinfeed/buffer_pool.h"
#include "plan/view.h"
#include "render/output_format.h"

namespace pinfeed::detail {

/// The work of one view of a batch.
struct ViewLists {
  /// For each sample that the host decoded: its pixels, and its place in the batch.
  WorkList pixels;
  /// For the others: a ResizeView, and a tile of it.
  WorkList tiles;
  /// If the view is staged, for every sample in order: its ViewProgram, and its place.
  WorkList programs;
};

/// The device memory that a batch's views are made from.
struct FinishInputs {
  const Memory& slot;
  const Memory* planes;  ///< the decoder's scratch, or null if there are no tiles
  Memory* stage;         ///< null if no view is staged. Views use it one after another
};

/// The kernels that write one view's batch tensor. One thread uses it at a time.
class DeviceFinisher {
 public:
  struct Options {
    bool with_scans;
    bool decodes_to_gray;
    Tuning tuning;
  };

  /// `pool` also serves tuning.
  DeviceFinisher(const View& view, const OutputFormat& format, Options options, BufferPool& pool,
                 const Device& queue);

  /// What a staged view of this size needs, for each sample.
  static std::size_t stage_bytes(Size size) { return 2 * size.area() * sizeof(Pixel); }

  void launch(const Device& queue, const FinishInputs& inputs, const ViewLists& lists, Size size,
              const Tensor& batch);

 private:
  const OutputFormat& format_;
  bool decodes_to_gray_;
  Buffer table_;  // the format's bits, then its values
  Kernel finish_;
  std::optional<Kernel> resize_;
  std::optional<Kernel> effects_;
  std::optional<Kernel> compose_;
};

}  // namespace pinfeed::detail
