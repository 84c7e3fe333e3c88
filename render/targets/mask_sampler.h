#pragma once

#include <optional>

#include "device/kernels/kernel.h"
#include "pinfeed/tensor.h"
#include "render/targets/packed_masks.h"

namespace pinfeed::detail {

/// Brings packed masks to their final geometry, on the pool's device. One thread uses it at a time.
class MaskSampler {
 public:
  explicit MaskSampler(BufferPool& pool);

  /// Queues the work that writes each layer to `tensor`, from the tensor's mask number `first` on.
  /// The tensor's last two axes are at least the masks' size. The work reads the masks from `slot`
  /// if that has a copy of them, and otherwise from `masks`.
  void write(const Device& queue, const Memory* slot, const PackedMasks& masks, int fill,
             const Tensor& tensor, std::size_t first);

 private:
  BufferPool& pool_;
  std::optional<Kernel> kernel_;  // nothing on the host
};

}  // namespace pinfeed::detail
