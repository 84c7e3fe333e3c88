#pragma once

#include <span>

#include "device/kernel.h"
#include "render/batch_writer.h"
#include "render/device/stages.h"

namespace pinfeed::detail {

/// The device memory that a batch's views are made from. Views use `work` one after another.
struct PassMemory {
  const Memory& slot;
  const Memory& scratch;
  Memory& work;
};

/// The kernels that write one view's tensor. One thread uses it at a time.
class ViewKernels {
 public:
  /// `pool` also serves tuning.
  ViewKernels(const BatchSpec& spec, std::size_t view, BufferPool& pool, const Device& queue);

  /// Each row's last pass writes `target`: the tensor, or with `as_levels` RGBX rows for compose().
  void run(const Device& queue, std::span<const Stage> stages, const PassMemory& memory,
           Memory& target, bool as_levels);
  /// Writes the listed rows of the tensor from those of `levels`.
  void compose(const Device& queue, WorkList rows, Size size, const Memory& slot,
               const Memory& levels, Memory& tensor);

 private:
  const OutputFormat& format_;
  bool decodes_to_gray_;
  Buffer table_;                  // the format's bits, then its values
  std::optional<Kernel> resize_;  // nothing on a device that is too small for it
  std::shared_ptr<const BuiltProgram> program_;
  Kernel count_levels_, make_tables_, effects_, compose_;
};

}  // namespace pinfeed::detail
