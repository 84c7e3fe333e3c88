// Ways to choose an epoch's samples, other than all of them once.
#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "pinfeed/types.h"

namespace pinfeed {

/// Draws `num_samples` an epoch, over all ranks, with replacement. It has a weight for each sample.
struct WeightedSampler {
  std::vector<double> weights;
  std::size_t num_samples = 0;
};

/// Repeated augmentation: a shuffle in which each sample comes `repeats` times in a row, and so on
/// different ranks. An epoch keeps the dataset's length, unless `epoch_size` says otherwise.
struct RepeatedSampler {
  std::size_t repeats = 1;
};

/// These indices, in this order, every epoch.
struct IndexSampler {
  std::vector<std::size_t> indices;
};

/// A shuffle in which each batch has the images of one bucket: the size that is nearest to theirs
/// in aspect ratio. FitBucket brings them to it.
struct AspectBuckets {
  std::vector<Size> buckets;
};

/// A shuffle for storage that dislikes small reads. It shuffles runs of neighbouring samples, and
/// then the samples within each `window` positions, counted over all ranks. A window has 32 runs.
/// Each sample comes once an epoch, and with 2, 4 or 8 ranks a run goes to one of them.
struct BlockSampler {
  std::size_t window = 10'000;
};

/// The program gives each epoch's order to Loader::set_order, and the loader does not shard it. A
/// checkpoint loads only under the same `name`.
struct ExternalSampler {
  std::string name;
};

/// One rank's epoch under an ExternalSampler.
struct GivenOrder {
  std::vector<std::size_t> indices;
  /// If batches are not all of `batch_size`: the size of each, which is at most that.
  std::vector<std::size_t> batch_sizes{};

  bool operator==(const GivenOrder&) const = default;
};

using Sampler = std::variant<std::monostate, WeightedSampler, RepeatedSampler, IndexSampler,
                             ExternalSampler, AspectBuckets, BlockSampler>;

}  // namespace pinfeed
