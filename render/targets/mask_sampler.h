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

  /// Queues the work that writes each layer to `tensor`, from its mask number `first` on. The last
  /// two axes of that are at least the masks' size. Without `slot`, or if that has no copy, the
  /// work reads `masks` themselves.
  void write(const Device& queue, const Memory* slot, const PackedMasks& masks, int fill,
             const Tensor& tensor, std::size_t first);

 private:
  BufferPool& pool_;
  std::optional<Kernel> kernel_;  // nothing on the host
};

}  // namespace pinfeed::detail
