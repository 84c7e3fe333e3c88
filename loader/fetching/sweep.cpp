#include "loader/fetching/sweep.h"

#include <utility>
#include <vector>

namespace pinfeed::detail {

std::optional<Sweep::Turn> Sweep::next() {
  const std::lock_guard lock(mutex_);
  if (next_ == count_) return {};
  Turn turn{next_, index_of_(next_)};
  if (locator_.needs_fetching_ahead()) {
    while (bytes_ahead_ < kFetchAheadBytes && next_ + ahead_.size() < count_) fetch_group();
    turn.prefetched = std::move(ahead_.front().prefetched);
    bytes_ahead_ -= ahead_.front().bytes;
    ahead_.pop_front();
  }
  ++next_;
  return turn;
}

void Sweep::stop() {
  const std::lock_guard lock(mutex_);
  next_ = count_;
  ahead_.clear();
}

void Sweep::fetch_group() {
  FetchGroup group = locator_.new_group();
  std::size_t count = 0;
  for (const std::size_t first = next_ + ahead_.size();
       first + count < count_ && group.bytes() < kFetchAheadBytes / 8; ++count) {
    Wanted wanted = locator_.locate(index_of_(first + count));
    if (reading_ == Reading::versions) keep_only_versions(wanted);
    group.add(std::move(wanted));
  }
  const std::size_t share = group.bytes() / count;
  // A few samples, such as a checkpoint's, must not queue behind what a loader fetches ahead.
  const bool urgent = count_ <= 64;
  for (Prefetched& sample : std::move(group).start(urgent)) {
    ahead_.push_back({std::move(sample), share});
    bytes_ahead_ += share;
  }
}

}  // namespace pinfeed::detail
