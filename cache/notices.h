#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pinfeed/error.h"

namespace pinfeed::detail {

/// Why the cache is smaller or slower than was asked for: at most one warning for each tier, kept
/// until the consumer's thread can give it. Safe on any thread.
class Notices {
 public:
  void add(std::string_view tier, std::string_view what) {
    const std::lock_guard lock(mutex_);
    if (!tiers_.emplace(tier).second) return;
    waiting_.push_back(printable(std::string("the ").append(tier).append(" cache ").append(what)));
  }

  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(waiting_, {});
  }

 private:
  std::mutex mutex_;
  std::set<std::string> tiers_;       // under mutex_
  std::vector<std::string> waiting_;  // under mutex_
};

}  // namespace pinfeed::detail
