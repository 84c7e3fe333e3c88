#pragma once

#include "core/finally.h"
#include "core/high_water.h"
#include "core/messages/warnings.h"
#include "loader/pipeline/job.h"
#include "loader/recipe/recipe.h"
#include "loader/rows/early_reads.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {

inline std::size_t companion_bytes(const Sample& sample) {
  std::size_t bytes = 0;
  for (const Sample& companion : sample.companions) bytes += companion.bytes.size();
  return bytes;
}

/// A sample as the source or the cache gave it. It lasts until its reader's next read.
struct Fetched {
  const Sample& sample;
  /// If set, it takes the place of the sample's bytes.
  std::optional<KeptImage> kept;
};

/// Reads the sample for one position of a batch, and applies the error policy. It holds one
/// thread's Sample.
class Reader {
 public:
  Reader(const Recipe& recipe, EarlyReads& early_reads, CachedSource* cached = nullptr)
      : recipe_(recipe), early_reads_(early_reads), cached_(cached) {}

  /// Reads the sample of a row's record, and fills in its columns.
  Fetched read(Job& job, std::size_t row);

  /// Says whether the device took the last sample as it was read. While that is so, files are read
  /// straight into the slot, and the host never copies them.
  void expect_scans(bool expected) { reads_into_slot_ = expected && is_stored_; }

  /// How long the last read was off the CPU, if that was long.
  double blocked_s() const { return blocked_s_; }
  /// Whether it waited for storage then, and not only for a core.
  bool has_slept() const { return has_slept_; }

  /// Calls `use()`, which reads the record's sample and works on it. While that finds a bad sample
  /// and the policy allows, it puts another in the record and calls again. Otherwise it names the
  /// error and throws it.
  template <class Use>
  void with_replacement(Job& job, std::size_t row, const Use& use) {
    const Finally done([&] { free_if_outsized(); });
    for (Record& record = job.records[row];;) {
      try {
        record.warnings.clear();
        const HeldWarnings held(record.warnings);
        return use();
      } catch (const NeedsTheFile&) {
        cached_->bypass(record.index);
      } catch (const SampleError& error) {
        record.claim.release();
        replace_or_throw(job, row, error);
      }
    }
  }

 private:
  std::optional<KeptImage> fetch(Job& job, Record& record);
  void replace_or_throw(Job& job, std::size_t row, const SampleError& error) const;

  void free_if_outsized();

  const Recipe& recipe_;
  EarlyReads& early_reads_;
  CachedSource* cached_;
  bool is_stored_ = StoredSource::of(*recipe_.source) != nullptr;
  bool reads_into_slot_ = false;
  Sample sample_;
  std::vector<std::uint8_t> from_device_;  // a file that the device tier kept as it is
  HighWater high_water_;
  double blocked_s_ = 0;
  bool was_slow_ = false;
  bool has_slept_ = false;
};

}  // namespace pinfeed::detail
