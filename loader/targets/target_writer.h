#pragma once

#include "loader/batches/uploads.h"
#include "loader/pipeline/job.h"
#include "render/targets/mask_sampler.h"

namespace pinfeed::detail {

/// Turns what TargetMaker left in a batch's records into tensors. One thread uses it at a time.
class TargetWriter {
 public:
  /// `pool` is on the loader's device.
  TargetWriter(const Recipe& recipe, BufferPool& pool);

  /// Queues the work for one of the recipe's fields. `slot` is null once it has been given back.
  Tensors write(std::size_t field, const Job& job, const Device& queue, const Memory* slot,
                Uploads& uploads);

 private:
  const Recipe& recipe_;
  std::optional<MaskSampler> masks_;  // if any field has masks
};

}  // namespace pinfeed::detail
