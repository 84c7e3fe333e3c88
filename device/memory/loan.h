// What a Buffer and an Image2D both are: memory that a pool has lent.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "device/backend.h"
#include "pinfeed/buffer_pool.h"

namespace pinfeed::detail {

/// The shape of some pooled memory. A buffer is one row of bytes.
struct Extent {
  std::size_t width = 0;
  std::size_t height = 1;
  /// The type of an image's channels. A buffer has none.
  std::optional<DType> channel_type{};

  std::size_t bytes() const {
    return width * height * (channel_type ? kImageChannels * size_of(*channel_type) : 1);
  }
  /// Only for an image.
  Size size() const { return {static_cast<int>(height), static_cast<int>(width)}; }
  /// Whether memory of this shape can stand in for `other`.
  bool covers(const Extent& other) const {
    return channel_type == other.channel_type && width >= other.width && height >= other.height;
  }
};

struct LoanRequest {
  Extent extent;
  Lifetime lifetime = Lifetime::lasting;
  const Device* queue = nullptr;  ///< the first to use the memory, if not the pool's own
  bool fresh = false;             ///< accepts no idle memory
  bool exact = false;             ///< accepts no larger memory
};

struct Loan {
  /// Recycles or allocates. Throws OutOfMemory if there is no room even without the idle memory.
  Loan(std::shared_ptr<PoolState> from, const LoanRequest& request);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  /// Gives the memory back, with an event on each of `users`.
  ~Loan();

  void record_use(const Device& user);

  std::shared_ptr<PoolState> pool;
  Lifetime lifetime;
  Device queue;   ///< the request's
  Extent extent;  ///< of `memory`, and so at least the request's
  std::unique_ptr<Memory> memory;
  std::vector<Device> users;  ///< `queue`, and those of record_use()
};

}  // namespace pinfeed::detail
