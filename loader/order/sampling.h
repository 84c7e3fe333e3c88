#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "loader/order/blocks.h"
#include "loader/order/buckets.h"
#include "pinfeed/loader.h"

namespace pinfeed::detail {

/// Which sample stands at each position of an epoch, over all ranks: a pure function of the seed,
/// the epoch and the position.
class Sampling {
 public:
  /// Throws std::invalid_argument for a wrong sampler. `options` outlive it.
  Sampling(std::size_t samples, const LoaderOptions& options);
  /// Under AspectBuckets, sorts the samples into them. That can take long, so it is apart from the
  /// constructor, and comes after every argument is checked.
  void fill_buckets(const Source& source, const DecodeOptions& decoding);
  /// Null for any other sampler.
  const Buckets* buckets() const { return buckets_ ? &*buckets_ : nullptr; }
  /// Under BlockSampler, the positions in a window: those from each multiple of this number hold
  /// whole runs of neighbouring samples. 0 for any other sampler.
  std::uint64_t block_window() const { return blocks_ ? blocks_->window() : 0; }

  /// An external sampler has no positions here: its order is given for each epoch.
  bool is_external() const { return std::holds_alternative<ExternalSampler>(options_.sampler); }
  /// Throws unless it is external, and `order` can be run.
  void check(const GivenOrder& order) const;
  bool is_random() const;
  std::uint64_t positions() const { return positions_; }
  std::size_t index_at(std::uint64_t seed, std::uint64_t epoch, std::uint64_t position) const;
  /// Describes the sampler, so that a checkpoint can refuse another.
  std::string identity() const;

 private:
  std::size_t samples_;
  const LoaderOptions& options_;
  std::uint64_t positions_;
  std::vector<double> weight_sums_;
  std::optional<Buckets> buckets_;
  std::optional<Blocks> blocks_;
};

}  // namespace pinfeed::detail
