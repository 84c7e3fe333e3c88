#pragma once

#include <span>

#include "device/kernels/kernel.h"
#include "render/batch_writer.h"
#include "render/device/stages.h"

namespace pinfeed::detail {

/// The device memory that a batch's views are made from. Views use `work` one after another.
struct PassMemory {
  const Memory& slot;
  const Memory& scratch;
  Memory& work;
};

/// Where a batch's rows go.
struct RowTarget {
  Memory& memory;
  /// Each row has room for this many pixels.
  std::size_t room;
  /// The width to which rows are padded, or 0 if each is dense at its own size.
  int pitch = 0;
  /// Whether the rows are RGBX pixels for compose(), and not yet the tensor's values.
  bool holds_levels = false;
};

/// The kernels that write one view's tensor. One thread uses it at a time.
class ViewKernels {
 public:
  /// The format's table, and the buffers for tuning, come from `pool`.
  ViewKernels(const BatchSpec& spec, std::size_t view, BufferPool& pool, const Device& queue);

  /// Queues the stages' kernels. Each row's last pass writes `target`.
  void run(const Device& queue, std::span<const Stage> stages, const PassMemory& memory,
           const RowTarget& target);
  /// Writes the listed rows of the tensor from those of `levels`, which have the same room.
  void compose(const Device& queue, WorkList rows, const Memory& slot, const Memory& levels,
               const RowTarget& tensor);
  /// Zeroes what the images leave of a padded tensor. `finishes` says where the rows' RowFinish
  /// structs start, and how many there are.
  void clear_padding(const Device& queue, const Memory& slot, WorkList finishes,
                     std::size_t finish_bytes, const RowTarget& tensor);

 private:
  const OutputFormat& format_;
  bool decodes_to_gray_;
  Buffer table_;                  // the format's bits, then its values
  std::optional<Kernel> resize_;  // not built if the host does all decoding and resizing
  std::shared_ptr<const BuiltProgram> program_;
  Kernel count_levels_, make_tables_, effects_, compose_, clear_padding_;
};

}  // namespace pinfeed::detail
