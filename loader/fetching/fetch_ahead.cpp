#include "loader/fetching/fetch_ahead.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace pinfeed::detail {
namespace {

std::atomic<std::uint64_t> fetch_aheads_made = 0;

/// A larger window is fetched in parts.
constexpr std::size_t kMostWindowBytes = std::size_t{2} << 30;

}  // namespace

FetchAhead::FetchAhead(const Recipe& recipe, CachedSource* cached)
    : locator_(*recipe.source),
      cached_(cached),
      window_(recipe.sampling.block_window()),
      number_(++fetch_aheads_made) {}

std::vector<Prefetched> FetchAhead::take(const Span& span) {
  if (ahead_.empty()) {
    if (!is_needed()) return {};
    fetch_group(span);
  }
  Batch batch = std::move(ahead_.front());
  ahead_.pop_front();
  bytes_ahead_ -= batch.bytes;
  if (slow_batches_left_ > 0) --slow_batches_left_;
  // The batch may have waited through an outage that nobody had to wait for.
  restart_failed(batch.rows);
  return std::move(batch.rows);
}

// The lead grows by one batch for each that is taken, so a look at the first batch fetches little.
void FetchAhead::extend() {
  if (!is_needed()) unfetched_.reset();
  for (int i = 0; i < 2 && unfetched_ && bytes_ahead_ < budget_; ++i) fetch_group(*unfetched_);
}

void FetchAhead::fetch_group(Span first) {
  const std::size_t most_bytes = window_ != 0 ? kMostWindowBytes : kFetchAheadBytes;
  const std::uint64_t start = first.start;
  FetchGroup group = locator_.new_group();
  std::vector<std::size_t> batch_sizes;
  unfetched_ = std::move(first);
  do {
    const Span span = std::move(*unfetched_);
    for (std::size_t row = 0; row < span.size; ++row) {
      // The rest of a huge batch is fetched as it is read.
      const bool fits = group.bytes() < most_bytes;
      group.add(fits ? wanted_for(span.order->index_at(span.position(row))) : Wanted{});
    }
    batch_sizes.push_back(span.size);
    unfetched_ = span.ends_epoch() ? std::nullopt : Span::at(span.order, span.next);
  } while (unfetched_ && window_ != 0 && unfetched_->start / window_ == start / window_ &&
           group.bytes() < most_bytes);

  // A window's first batch needs a piece of every run, so a whole window is the least lead.
  budget_ = std::max(kFetchAheadBytes, window_ != 0 ? group.bytes() : 0);
  const std::size_t share = group.bytes() / batch_sizes.size();
  std::vector<Prefetched> started = std::move(group).start();
  auto next = std::make_move_iterator(started.begin());
  for (const std::size_t size : batch_sizes) {
    const auto end = next + static_cast<std::ptrdiff_t>(size);
    ahead_.push_back({{std::exchange(next, end), end}, share});
    bytes_ahead_ += share;
  }
}

Wanted FetchAhead::wanted_for(std::size_t index) const try {
  if (cached_ != nullptr && !cached_->may_read_source(index, number_)) return {};
  Wanted wanted = locator_.locate(index, slow_batches_left_ > 0);
  // This thread must not wait for storage, as the key of a local file would.
  const bool knows_key = std::ranges::none_of(wanted.requests, [](const Request& request) {
    return request.lacks_version() || !request.fetcher->is_remote();
  });
  if (cached_ != nullptr && !wanted.is_empty() && cached_->holds(index, knows_key))
    keep_only_versions(wanted);
  return wanted;
} catch (const Error&) {  // reading the sample reports it, in its turn
  return {};
}

}  // namespace pinfeed::detail
