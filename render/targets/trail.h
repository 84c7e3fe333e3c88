#pragma once

#include <span>
#include <vector>

#include "render/effects/shared.h"

namespace pinfeed::detail {

namespace kernel {
#include "render/targets/mask_layout.h"
}

/// The geometry of some steps, backwards and by nearest sampling: which input each output shows.
/// Steps that only change colours leave no mark in it.
class Trail {
 public:
  explicit Trail(std::span<const Step> steps);

  Size result() const { return result_; }
  /// A part of the input that holds all that is shown. It is never empty.
  Rect footprint() const { return needed_; }
  /// The hops, each with its arguments. The first and the last are of EFFECT_PICK.
  std::span<const int> words() const { return words_; }
  std::uint32_t hop_count() const { return hop_count_; }

  /// See kernel::follow_hops.
  bool follow(int& x, int& y) const {
    return kernel::follow_hops(reinterpret_cast<const kernel::Hop*>(words_.data()), hop_count_, &x,
                               &y);
  }

 private:
  void add_hop(int kind, Size input, std::span<const int> arguments);

  Size result_;
  Rect needed_;
  std::vector<int> words_;
  std::uint32_t hop_count_ = 0;
};

/// The input that each of an axis's outputs shows by nearest sampling.
std::vector<int> nearest_inputs(Axis axis);

}  // namespace pinfeed::detail
