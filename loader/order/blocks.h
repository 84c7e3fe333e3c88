#pragma once

#include <cstdint>

#include "pinfeed/sampler.h"

namespace pinfeed::detail {

/// BlockSampler's order, which needs no table.
///
/// An epoch's positions are cut into windows, and each window is filled from 32 runs of
/// neighbouring samples. Ranks are dealt positions in turn, so a window has 8 lanes: every eighth
/// position. Each lane is a shuffle of 4 runs, which so go to one rank of 2, 4 or 8.
class Blocks {
 public:
  /// Throws std::invalid_argument for a wrong window.
  Blocks(const BlockSampler& sampler, std::uint64_t samples);

  /// In positions: the sampler's window, rounded to a multiple of 32.
  std::uint64_t window() const { return window_; }
  /// Positions past the number of samples go through the dataset again, in another order.
  std::uint64_t index_at(std::uint64_t seed, std::uint64_t epoch, std::uint64_t position) const;

 private:
  std::uint64_t samples_;
  std::uint64_t window_;
};

}  // namespace pinfeed::detail
