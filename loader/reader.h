#pragma once

#include "core/finally.h"
#include "core/high_water.h"
#include "core/warnings.h"
#include "loader/early_reads.h"
#include "loader/job.h"
#include "loader/recipe.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

/// Reads the sample for one position of a batch, and applies the error policy. It holds one
/// thread's Sample.
class Reader {
 public:
  Reader(const Recipe& recipe, EarlyReads& early_reads)
      : recipe_(recipe), early_reads_(early_reads) {}

  /// Reads the record's sample, and fills in its columns.
  const Sample& read(Record& record);
  /// How long the last read was off the CPU, if that was long.
  double blocked_s() const { return blocked_s_; }

  /// Calls `use()`, which reads the record's sample and works on it. While that finds a bad sample
  /// and the policy allows, it puts another in the record and calls again. Otherwise it names the
  /// error and throws it.
  template <class Use>
  void with_replacement(Job& job, std::size_t sample, const Use& use) {
    const Finally done([&] { free_if_outsized(); });
    for (Record& record = job.records[sample];;) {
      try {
        record.warnings.clear();
        const HeldWarnings held(record.warnings);
        early_reads_.note(job.span.order->epoch, record.index);
        return use();
      } catch (const SampleError& error) {
        replace_or_throw(job, sample, error);
      }
    }
  }

 private:
  void replace_or_throw(Job& job, std::size_t sample, const SampleError& error) const;

  void free_if_outsized();

  const Recipe& recipe_;
  EarlyReads& early_reads_;
  Sample sample_;
  HighWater high_water_;
  double blocked_s_ = 0;
  bool was_slow_ = false;
};

}  // namespace pinfeed::detail
