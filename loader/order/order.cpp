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
  const std::size_t share = divide_up(positions_, world_size);
  return last_batch_ == LastBatch::drop ? share / batch_size_ : divide_up(share, batch_size_);
}

std::size_t Order::batch_size_at(std::uint64_t position) const {
  if (position >= positions_) return 0;
  if (!batch_ends_.empty()) {
    return *std::ranges::upper_bound(batch_ends_, position / world_size) - position / world_size;
  }
  const std::size_t share = divide_up(positions_ - position, world_size);
  if (share >= batch_size_ || last_batch_ == LastBatch::pad) return batch_size_;
  return last_batch_ == LastBatch::drop ? 0 : share;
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
  position %= positions_;
  return given_ ? given_->indices[position / world_size]
                : sampling_.index_at(seed, epoch, position);
}

std::size_t Order::stand_in(std::uint64_t position, std::size_t failures) const {
  // Nothing else keys its draws with five numbers.
  return index_at(Random{seed, epoch, position, 0, failures}.below(positions_));
}

std::optional<Span> Span::at(std::shared_ptr<const Order> order, std::uint64_t position) {
  const std::size_t size = order->batch_size_at(position);
  if (size == 0) return {};
  Cursor next{order->epoch, position + size * order->world_size};
  if (order->batch_size_at(next.position) == 0) next = {order->epoch + 1, 0};
  return Span{std::move(order), position, size, next};
}

}  // namespace pinfeed::detail
