// Which sample comes when, and on which rank. A place in a run is two integers. Positions count
// over all ranks: a step that starts at position p gives p, p + 1, ... to the ranks in turn.
// Under AspectBuckets a place also has a count for each bucket, and see Buckets for the positions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "loader/order/sampling.h"

namespace pinfeed::detail {

struct Cursor {
  std::uint64_t epoch = 0;
  std::uint64_t position = 0;
  /// Under AspectBuckets: the samples taken from each bucket, which add up to `position`. It is
  /// empty at an epoch's start.
  std::vector<std::uint64_t> taken{};

  bool operator==(const Cursor&) const = default;
};

struct Span;

/// One epoch, as one rank sees it. It never changes, so any thread can ask about any position.
class Order {
 public:
  /// `given` is for an external sampler. `sampling` and `options` outlive it.
  Order(const Sampling& sampling, const LoaderOptions& options, std::uint64_t seed,
        std::uint64_t epoch, std::shared_ptr<const GivenOrder> given = {});

  /// How many batches this rank gets in the whole epoch.
  std::size_t batches() const;
  /// Whether the epoch has a step that starts at `cursor`.
  bool has_step_at(const Cursor& cursor) const;
  /// Throws std::invalid_argument for a checkpoint's position that lies past the epoch's end.
  void require_position(std::uint64_t position) const;
  /// Whether some rank gets padding, from `position` on.
  bool pads_from(std::uint64_t position) const;

  /// Padding goes round to the epoch's first samples.
  bool is_padding(std::uint64_t position) const {
    return buckets_ != nullptr ? buckets_->is_padding(position) : position >= positions_;
  }
  std::size_t index_at(std::uint64_t position) const;
  /// The sample that takes a position after `failures` bad ones.
  std::size_t stand_in(std::uint64_t position, std::size_t failures) const;

  const std::uint64_t seed;
  const std::uint64_t epoch;
  const std::size_t rank;
  const std::size_t world_size;

 private:
  friend struct Span;

  /// How many steps it takes to give this many samples, and this rank's batch size in the first.
  std::size_t steps_for(std::uint64_t samples) const;
  std::size_t batch_size_for(std::uint64_t samples) const;
  /// The size of this rank's batch in the step that starts at `position`; 0 if the epoch is over.
  std::size_t batch_size_at(std::uint64_t position) const;

  std::uint64_t left_in(std::size_t bucket, const Cursor& cursor) const;
  std::uint64_t bucket_steps_from(const Cursor& cursor) const;
  /// The bucket of the step at `cursor`. Each of the steps that are left is equally likely.
  std::size_t bucket_at(const Cursor& cursor) const;

  const Sampling& sampling_;
  const Buckets* buckets_;
  std::size_t batch_size_;
  LastBatch last_batch_;
  /// Its entry i stands at position i * world_size + rank.
  std::shared_ptr<const GivenOrder> given_;
  std::vector<std::size_t> batch_ends_;  // in given_, if it has batch sizes
  std::uint64_t positions_;
};

/// One rank's batch.
struct Span {
  /// Nothing if the epoch has no batch from `cursor` on.
  static std::optional<Span> at(std::shared_ptr<const Order> order, const Cursor& cursor);

  std::shared_ptr<const Order> order;
  std::uint64_t start = 0;  ///< of the step
  std::size_t size = 0;
  Cursor next;  ///< where the following step starts
  /// The size of the batch's images, if the sampler is AspectBuckets.
  std::optional<Size> bucket{};

  std::uint64_t position(std::size_t row) const {
    return start + row * order->world_size + order->rank;
  }
  bool ends_epoch() const { return next.epoch != order->epoch; }
  /// A row's neighbours in the batch, going round at the ends.
  std::size_t before(std::size_t row) const { return (row + size - 1) % size; }
  std::size_t after(std::size_t row) const { return (row + 1) % size; }
};

}  // namespace pinfeed::detail
