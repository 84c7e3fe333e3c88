#pragma once

#include <span>
#include <vector>

#include "render/batching.h"

namespace pinfeed::detail {

/// A tensor for each row of a batch, all in one buffer. A buffer for each would cost more in
/// allocations, events and copies than the pixels do.
struct TensorList {
  /// The tensors are uninitialised. `queue` is the one that uses them first.
  TensorList(BufferPool& pool, std::span<const TensorSpec> specs, const Device& queue);

  std::vector<std::size_t> offsets;  ///< of each row in `whole`, and then of its end
  Tensor whole;
  Tensors rows;
};

}  // namespace pinfeed::detail
