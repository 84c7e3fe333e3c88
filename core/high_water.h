#pragma once

#include <algorithm>
#include <cstddef>

namespace pinfeed::detail {

/// Says when to free working memory that only grows. Keeping it saves a thread from allocating for
/// each sample, but every thread would come to hold as much as the dataset's largest image needs.
class HighWater {
 public:
  /// Takes what one sample needed. True if the memory is now both large, and far more than recent
  /// samples have needed. The caller then frees it.
  bool exceeds_need(std::size_t bytes) {
    constexpr std::size_t kWorthFreeing = 16 << 20;
    recent_ = recent_ - recent_ / 8 + bytes / 8;
    held_ = std::max(held_, bytes);
    if (held_ <= std::max(kWorthFreeing, 4 * recent_)) return false;
    held_ = 0;
    return true;
  }

 private:
  std::size_t held_ = 0;
  std::size_t recent_ = 0;  // a moving mean
};

}  // namespace pinfeed::detail
