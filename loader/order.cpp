#include "loader/order.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/arithmetic.h"

namespace pinfeed::detail {

// Halves of fewer than four bits mix too little to make the orders of a tiny dataset equally
// likely.
Permutation::Permutation(std::uint64_t size, std::uint64_t seed, std::uint64_t epoch)
    : size_(size), half_bits_(std::max(4, static_cast<int>(std::bit_width(size) + 1) / 2)) {
  Random random{seed, epoch};
  for (std::uint64_t& key : round_keys_) key = random.bits();
}

// A Feistel network permutes a power of four. Applying it until the value is in range again (cycle
// walking) leaves a permutation of [0, size).
std::uint64_t Permutation::operator()(std::uint64_t position) const {
  const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
  do {
    std::uint64_t left = position >> half_bits_;
    std::uint64_t right = position & mask;
    for (const std::uint64_t key : round_keys_) {
      left = std::exchange(right, left ^ (mix(key + right) & mask));
    }
    position = left << half_bits_ | right;
  } while (position >= size_);
  return position;
}

Order::Order(std::size_t samples, const LoaderOptions& options)
    : samples_(samples),
      batch_size_(options.batch_size),
      positions_(samples),
      shuffle_(options.shuffle),
      seed_(options.seed) {
  if (options.last_batch == LastBatch::drop) positions_ -= samples % batch_size_;
  if (options.last_batch == LastBatch::pad) positions_ = round_up(samples, batch_size_);
}

std::size_t Order::batches() const { return divide_up(positions_, batch_size_); }

Span Order::batch_at(Cursor cursor) const {
  const std::size_t size = std::min(batch_size_, positions_ - cursor.position);
  const std::uint64_t end = cursor.position + size;
  return {cursor, size, end < positions_ ? Cursor{cursor.epoch, end} : Cursor{cursor.epoch + 1, 0}};
}

std::size_t Order::index_at(std::uint64_t epoch, std::uint64_t position) const {
  position %= samples_;
  return shuffle_ ? Permutation(samples_, seed_, epoch)(position) : position;
}

std::size_t Order::stand_in(std::uint64_t epoch, std::uint64_t position,
                            std::size_t failures) const {
  // No node of a graph has the id 0, and none keys its draws with five numbers.
  return index_at(epoch, Random{seed_, epoch, position, 0, failures}.below(samples_));
}

}  // namespace pinfeed::detail
