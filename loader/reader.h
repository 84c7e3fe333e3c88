#pragma once

#include "loader/job.h"
#include "loader/recipe.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

/// Reads the sample for one position of a batch, and applies the error policy. It holds one
/// thread's Sample.
class Reader {
 public:
  explicit Reader(const Recipe& recipe) : recipe_(recipe) {}

  /// Reads the record's sample, and fills in its columns.
  const Sample& read(Record& record);
  /// How long the last read was off the CPU, if that was long.
  double blocked_s() const { return blocked_s_; }

  /// Calls `use()`, which reads the record's sample and works on it. While that finds a bad sample
  /// and the policy allows, it puts another in the record and calls again. Otherwise it names the
  /// error and throws it.
  template <class Use>
  void with_replacement(Job& job, std::size_t sample, const Use& use) const {
    for (;;) {
      try {
        return use();
      } catch (const SampleError& error) {
        replace_or_throw(job, sample, error);
      }
    }
  }

 private:
  void replace_or_throw(Job& job, std::size_t sample, const SampleError& error) const;

  const Recipe& recipe_;
  Sample sample_;
  double blocked_s_ = 0;
  bool was_slow_ = false;
};

}  // namespace pinfeed::detail
