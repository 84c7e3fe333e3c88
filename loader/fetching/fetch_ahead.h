#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cache/cached_source.h"
#include "loader/fetching/sample_locator.h"
#include "loader/order/order.h"
#include "loader/recipe/recipe.h"

namespace pinfeed::detail {

/// Fetches the samples of an epoch's coming batches, further ahead than the ring is deep. It
/// belongs to the schedule thread.
///
/// Samples are fetched a group at a time: one batch, or under BlockSampler one window, whose runs
/// of neighbouring samples then take few requests.
class FetchAhead {
 public:
  /// `cached` is null without a cache.
  FetchAhead(const Recipe& recipe, CachedSource* cached);

  /// What is on its way for each row of a batch, or an empty list. Batches are taken in order.
  std::vector<Prefetched> take(const Span& span);
  /// Fetches a little further into the epoch of the batch that was last taken.
  void extend();

  /// For a while, local files are fetched ahead too, into the kernel's page cache. That hides
  /// whether reads are still slow, so it ends after some batches unless this is called again. Only
  /// this method is safe on any thread.
  void note_slow_storage() { slow_batches_left_ = locator_.can_locate() ? 128 : 0; }

 private:
  struct Batch {
    std::vector<Prefetched> rows;
    std::size_t bytes;
  };

  bool is_needed() const { return locator_.needs_fetching_ahead() || slow_batches_left_ > 0; }
  void fetch_group(Span first);
  Wanted wanted_for(std::size_t index) const;

  const SampleLocator locator_;
  CachedSource* cached_;
  const std::uint64_t window_;
  /// Tells this object from the loader's earlier ones.
  const std::uint64_t number_;
  std::atomic<int> slow_batches_left_ = 0;
  std::deque<Batch> ahead_;
  std::size_t bytes_ahead_ = 0;
  std::size_t budget_ = kFetchAheadBytes;
  /// The batch that follows ahead_, if that is in the same epoch.
  std::optional<Span> unfetched_;
};

}  // namespace pinfeed::detail
