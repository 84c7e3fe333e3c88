#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "core/text.h"
#include "pinfeed/error.h"
#include "pinfeed/loader.h"

namespace pinfeed::detail {

/// The distinct bad samples that have been replaced.
class ErrorLog {
 public:
  explicit ErrorLog(std::size_t most) : most_(most) {}

  /// Notes one batch's replaced samples, and adds a warning for each new one. Throws if there are
  /// too many.
  void add(const std::vector<BadSample>& replaced, std::vector<std::string>& warnings) {
    for (const BadSample& bad : replaced) {
      if (!seen_.insert(bad.index).second) continue;
      all_.push_back(bad);
      if (all_.size() > most_) continue;
      warnings.push_back(
          text(SampleError(bad.index, bad.name, bad.reason).what(), " (it is replaced)"));
    }
    if (replaced.empty() || all_.size() <= most_) return;
    const BadSample& last = replaced.back();
    throw SampleError(
        last.index, last.name,
        text(last.reason, ". That makes ", all_.size(), " bad samples, and max_errors is ", most_,
             "; `pinfeed check` lists them all"));
  }

  const std::vector<BadSample>& all() const { return all_; }

 private:
  std::size_t most_;
  std::vector<BadSample> all_;
  std::unordered_set<std::int64_t> seen_;
};

}  // namespace pinfeed::detail
