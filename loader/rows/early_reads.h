#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "pinfeed/source.h"

namespace pinfeed::detail {

/// The samples that were read ahead, for an epoch that had not begun. An epoch must see the data as
/// it is at its start, so their stamps are compared then. Safe on any thread.
class EarlyReads {
 public:
  struct Read {
    std::uint64_t epoch;
    std::size_t index;
    std::uint64_t stamp;
  };

  explicit EarlyReads(const Source& source) : source_(source) {}

  /// Call it before each read.
  void note(std::uint64_t epoch, std::size_t index);
  /// From now on `epoch` is the running one. Returns what was read for it.
  std::vector<Read> begin(std::uint64_t epoch);
  /// The same, for new threads: all that was read before has been dropped.
  void restart(std::uint64_t epoch);
  bool has_begun(std::uint64_t epoch) const { return epoch <= running_; }

  /// Whether any of `reads` has another stamp now. If the storage is slow, it asks from up to
  /// `most_threads` threads. It gives up when `stopping` is set.
  bool has_changed(const std::vector<Read>& reads, std::size_t most_threads,
                   const std::atomic<bool>& stopping) const;

 private:
  const Source& source_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> running_ = 0;  // changes under mutex_
  std::vector<Read> reads_;                 // under mutex_
};

}  // namespace pinfeed::detail
