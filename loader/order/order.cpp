#include "loader/order/order.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/arithmetic.h"
#include "core/text.h"

namespace pinfeed::detail {

Order::Order(const Sampling& sampling, const LoaderOptions& options, std::uint64_t key,
             std::uint64_t number, std::shared_ptr<const GivenOrder> given)
    : seed(key),
      epoch(number),
      rank(options.rank.value_or(0)),
      world_size(options.world_size.value_or(1)),
      sampling_(sampling),
      buckets_(sampling.buckets()),
      batch_size_(options.batch_size),
      last_batch_(options.last_batch),
      given_(std::move(given)),
      positions_(given_ ? given_->indices.size() * world_size : sampling.positions()) {
  if (!given_) return;
  batch_ends_ = given_->batch_sizes;
  std::partial_sum(batch_ends_.begin(), batch_ends_.end(), batch_ends_.begin());
}

std::size_t Order::batches() const {
  if (!batch_ends_.empty()) return batch_ends_.size();
  return buckets_ != nullptr ? bucket_steps_from({}) : steps_for(positions_);
}

bool Order::has_step_at(const Cursor& cursor) const {
  return (buckets_ != nullptr ? bucket_steps_from(cursor) : batch_size_at(cursor.position)) > 0;
}

std::size_t Order::steps_for(std::uint64_t samples) const {
  const std::size_t share = divide_up(samples, world_size);
  return last_batch_ == LastBatch::drop ? share / batch_size_ : divide_up(share, batch_size_);
}

std::size_t Order::batch_size_for(std::uint64_t samples) const {
  const std::size_t share = divide_up(samples, world_size);
  if (share >= batch_size_ || last_batch_ == LastBatch::pad) return batch_size_;
  return last_batch_ == LastBatch::drop ? 0 : share;
}

std::size_t Order::batch_size_at(std::uint64_t position) const {
  if (position >= positions_) return 0;
  if (!batch_ends_.empty()) {
    return *std::ranges::upper_bound(batch_ends_, position / world_size) - position / world_size;
  }
  return batch_size_for(positions_ - position);
}

std::uint64_t Order::left_in(std::size_t bucket, const Cursor& cursor) const {
  return buckets_->samples_in(bucket) - (cursor.taken.empty() ? 0 : cursor.taken[bucket]);
}

std::uint64_t Order::bucket_steps_from(const Cursor& cursor) const {
  std::uint64_t steps = 0;
  for (std::size_t i = 0; i < buckets_->count(); ++i) steps += steps_for(left_in(i, cursor));
  return steps;
}

std::size_t Order::bucket_at(const Cursor& cursor) const {
  // Nothing else keys its draws with six numbers.
  std::uint64_t step =
      Random{seed, epoch, cursor.position, 0, 0, 0}.below(bucket_steps_from(cursor));
  for (std::size_t bucket = 0;; ++bucket) {
    const std::uint64_t steps = steps_for(left_in(bucket, cursor));
    if (step < steps) return bucket;
    step -= steps;
  }
}

void Order::require_position(std::uint64_t position) const {
  if (position <= positions_) return;
  throw std::invalid_argument(
      text("load_state_dict: its position is ", position, ", and the epoch has ", positions_,
           " samples. To go on with another epoch, call set_epoch instead"));
}

bool Order::pads_from(std::uint64_t position) const {
  if (position >= positions_ || !batch_ends_.empty()) return false;
  const std::uint64_t tail = (positions_ - position) % (batch_size_ * world_size);
  return batch_size_at(positions_ - tail) * world_size > tail;
}

std::size_t Order::index_at(std::uint64_t position) const {
  if (buckets_ == nullptr) position %= positions_;
  return given_ ? given_->indices[position / world_size]
                : sampling_.index_at(seed, epoch, position);
}

std::size_t Order::stand_in(std::uint64_t position, std::size_t failures) const {
  // Nothing else keys its draws with five numbers.
  Random draws{seed, epoch, position, 0, failures};
  if (buckets_ != nullptr) return buckets_->stand_in(position, failures, draws);
  return index_at(draws.below(positions_));
}

std::optional<Span> Span::at(std::shared_ptr<const Order> order, const Cursor& cursor) {
  if (!order->has_step_at(cursor)) return {};
  Span span{nullptr, cursor.position, 0, cursor};
  if (const Buckets* buckets = order->buckets_) {
    const std::size_t bucket = order->bucket_at(cursor);
    const std::uint64_t left = order->left_in(bucket, cursor);
    span.next.taken.resize(buckets->count());
    span.bucket = buckets->size(bucket);
    span.start = Buckets::first_position(bucket) + span.next.taken[bucket];
    span.size = order->batch_size_for(left);
    const std::uint64_t samples = std::min<std::uint64_t>(span.size * order->world_size, left);
    span.next.taken[bucket] += samples;
    span.next.position += samples;
  } else {
    span.size = order->batch_size_at(cursor.position);
    span.next.position += span.size * order->world_size;
  }
  if (!order->has_step_at(span.next)) span.next = {order->epoch + 1, 0};
  span.order = std::move(order);
  return span;
}

}  // namespace pinfeed::detail
