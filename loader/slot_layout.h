#pragma once

#include <cstddef>
#include <vector>

#include "core/arithmetic.h"
#include "loader/recipe.h"

namespace pinfeed::detail {

/// Where things lie in a ring slot, in bytes: a table for each view that says where each sample's
/// pixels are, then the samples.
class SlotLayout {
 public:
  explicit SlotLayout(const Recipe& recipe) : batch_size_(recipe.options.batch_size) {
    if (!recipe.finishes_on_device) return;
    head_ = aligned(places(recipe.views.size()));
    for (const View& view : recipe.views) {
      view_offsets_.push_back(sample_bytes_);
      sample_bytes_ += aligned(view.outline.size.value().area() * sizeof(Pixel));
    }
  }

  std::size_t places(std::size_t view) const { return view * batch_size_ * sizeof(std::uint32_t); }
  std::size_t pixels(std::size_t sample, std::size_t view) const {
    return end_of(sample) + view_offsets_[view];
  }
  std::size_t end_of(std::size_t samples) const { return head_ + samples * sample_bytes_; }
  std::size_t slot_bytes() const { return aligned(end_of(batch_size_) + 1); }

 private:
  /// To a cache line, so that no two threads write to one.
  static std::size_t aligned(std::size_t bytes) { return round_up<std::size_t>(bytes, 128); }

  std::size_t batch_size_;
  std::size_t head_ = 0;
  std::size_t sample_bytes_ = 0;
  std::vector<std::size_t> view_offsets_;
};

}  // namespace pinfeed::detail
