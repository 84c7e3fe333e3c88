#pragma once

#include <cstddef>
#include <limits>
#include <memory>

#include "pinfeed/device.h"

namespace pinfeed {

namespace detail {
class Memory;
struct PoolState;
struct Loan;
}  // namespace detail

/// Device memory on loan from a pool. Destroying it is the only way to give it back, so that
/// cannot happen twice. It may outlive its pool.
class Buffer {
 public:
  Buffer(Buffer&&) noexcept;
  Buffer& operator=(Buffer&&) noexcept;
  ~Buffer();

  /// At least what was asked for.
  std::size_t size() const;
  /// The cl_mem, the CUDA device pointer, or the host pointer.
  void* handle() const;
  /// Work queued on `queue` by the time the buffer is given back ends before it is used again.
  /// The request's queue always counts, and for a lasting buffer the pool's own does too.
  void record_use(const Device& queue);

  detail::Memory& memory() const;  // for the library's own use

 private:
  friend class BufferPool;
  explicit Buffer(std::unique_ptr<detail::Loan> loan);
  std::unique_ptr<detail::Loan> loan_;
};

/// Which account a buffer is counted under. Scratch that is given back serves the next request on
/// the same queue at once, so stages that follow each other share it.
enum class Lifetime { lasting, scratch };

struct PoolOptions {
  /// An idle buffer serves a request only if at most this share of it would go unused.
  double max_waste = 0.5;
  /// The most that the pool may hold, in use and idle together.
  std::size_t max_bytes = std::numeric_limits<std::size_t>::max();
};

struct BufferRequest {
  std::size_t bytes = 0;
  Lifetime lifetime = Lifetime::lasting;
  /// Allocate, even if an idle buffer fits.
  bool fresh = false;
  /// The queue that uses the buffer first, if not the pool's own.
  const Device* queue = nullptr;
};

struct PoolUsage {
  std::size_t lasting_bytes = 0;  ///< in use
  std::size_t scratch_bytes = 0;  ///< in use
  std::size_t idle_bytes = 0;
  std::size_t peak_bytes = 0;   ///< the most that total_bytes() has been
  std::size_t allocations = 0;  ///< requests that no idle buffer served

  std::size_t total_bytes() const { return lasting_bytes + scratch_bytes + idle_bytes; }
};

/// Recycles device memory by best fit. It lends image objects too (see image2d.h), and what is said
/// here of buffers holds for those. Safe on any thread.
class BufferPool {
 public:
  explicit BufferPool(Device device = {}, PoolOptions options = {});
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  /// If a recycled buffer is still being read, the request's queue waits for that; the caller does
  /// not. Throws DeviceError if there is no room even after the idle buffers are freed.
  Buffer acquire(const BufferRequest& request);
  Buffer acquire(std::size_t bytes) { return acquire({.bytes = bytes}); }
  /// Buffer::record_use for every lasting buffer that is given back from now on.
  void record_use(const Device& queue);
  /// Frees every idle buffer.
  void trim();
  PoolUsage usage() const;
  const Device& device() const;

 private:
  friend class Image2D;
  std::shared_ptr<detail::PoolState> state_;
};

}  // namespace pinfeed
