#include "loader/rows/early_reads.h"

#include <algorithm>
#include <future>

#include "core/stopwatch.h"

namespace pinfeed::detail {

// The stamp comes before the read, so a change between the two shows as a change. If the epoch
// begins meanwhile, the read comes after its start, and needs no note.
void EarlyReads::note(std::uint64_t epoch, std::size_t index) {
  if (epoch <= running_) return;
  const std::uint64_t stamp = source_.sample_stamp(index);
  const std::lock_guard lock(mutex_);
  if (epoch > running_) reads_.push_back({epoch, index, stamp});
}

std::vector<EarlyReads::Read> EarlyReads::begin(std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  running_ = epoch;
  const auto due = std::partition(reads_.begin(), reads_.end(),
                                  [&](const Read& read) { return read.epoch > epoch; });
  std::vector<Read> taken(due, reads_.end());
  reads_.erase(due, reads_.end());
  return taken;
}

void EarlyReads::restart(std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  running_ = epoch;
  reads_.clear();
}

bool EarlyReads::has_changed(const std::vector<Read>& reads, std::size_t most_threads,
                             const std::atomic<bool>& stopping) const {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> changed = false;
  const auto compare_one = [&] {
    const std::size_t i = next++;
    if (i >= reads.size() || changed || stopping) return false;
    if (source_.sample_stamp(reads[i].index) != reads[i].stamp) changed = true;
    return true;
  };
  // Each thread that is added has about this much to do, which is far more than starting it takes.
  constexpr double kShareSeconds = 2e-3;
  std::vector<std::future<void>> added;
  const Instant start = Instant::clock::now();
  for (std::size_t done = 1; compare_one(); ++done) {
    const double spent = seconds_between(start, Instant::clock::now());
    if (spent < kShareSeconds) continue;
    const auto left = static_cast<double>(reads.size() - std::min(next.load(), reads.size()));
    const double wanted = spent / static_cast<double>(done) * left / kShareSeconds;
    while (added.size() + 1 < most_threads && static_cast<double>(added.size() + 1) < wanted) {
      added.push_back(std::async(std::launch::async, [&] {
        while (compare_one()) {
        }
      }));
    }
  }
  for (std::future<void>& thread : added) thread.get();
  return changed;
}

}  // namespace pinfeed::detail
