#pragma once

#include <any>
#include <chrono>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <span>

#include "pinfeed/device.h"

namespace pinfeed {

namespace detail {
class Staging;
struct Ring;
struct Slot;
}  // namespace detail

/// The right to fill a slot. The slot is ready when all its leases are committed. Dropping a lease
/// uncommitted fails the ring, because the reader would otherwise wait for ever.
class WriteLease {
 public:
  WriteLease(WriteLease&&) noexcept = default;
  WriteLease& operator=(WriteLease&& other) noexcept;
  ~WriteLease();

  /// The whole slot, with unspecified contents. Writers divide it among themselves.
  std::span<std::byte> bytes() const;
  /// Travels to the reader with the bytes. It starts empty, and has no lock of its own.
  std::any& metadata() const;
  /// One more lease on this slot, for another writer.
  WriteLease share() const;
  /// Ends the lease. The slot is transferred up to the largest `end` that a writer gives.
  void commit(std::size_t end);
  void commit() { commit(bytes().size()); }
  /// Ends the lease and fails the ring with `error`.
  void fail(std::exception_ptr error);

 private:
  friend class CircularBuffer;
  WriteLease(std::shared_ptr<detail::Ring> ring, detail::Slot& slot);
  detail::Slot& slot() const;

  std::shared_ptr<detail::Ring> ring_;  // null once the lease has ended
  detail::Slot* slot_;
};

/// The right to read a slot on one queue. Drop it as soon as the work is queued: the slot is
/// reused only after that work is done.
class ReadLease {
 public:
  ReadLease(ReadLease&&) noexcept = default;
  ReadLease& operator=(ReadLease&& other) noexcept;
  ~ReadLease();

  /// How many bytes were committed.
  std::size_t size() const;
  /// Where they are: a cl_mem, or an SVM, CUDA or host pointer, as the ring's transfer has it.
  void* handle() const;
  /// The same, checked to be a cl_mem.
  cl_mem cl_buffer() const;
  /// The same, checked to be host memory.
  std::span<const std::byte> bytes() const;
  std::any& metadata() const;

  const detail::Staging& staging() const;  // for the library's own use

 private:
  friend class CircularBuffer;
  ReadLease(std::shared_ptr<detail::Ring> ring, detail::Slot& slot, Device queue);
  detail::Slot& slot() const;

  std::shared_ptr<detail::Ring> ring_;  // null once the lease has ended
  detail::Slot* slot_;
  Device queue_;
};

struct RingOptions {
  std::size_t slot_bytes = 0;
  std::size_t depth = 3;
  Transfer transfer = Transfer::automatic;
};

/// A ring of pinned slots from host writers to a device. Slots leave in the order in which they
/// were acquired. Safe on any thread; leases may outlive it.
class CircularBuffer {
 public:
  using Timeout = std::optional<std::chrono::nanoseconds>;
  enum class State { open, closed, cancelled, failed };

  CircularBuffer(const Device& device, const RingOptions& options);
  CircularBuffer(const CircularBuffer&) = delete;
  CircularBuffer& operator=(const CircularBuffer&) = delete;
  ~CircularBuffer();

  /// Waits for the next slot to be free. Empty if the time runs out or the ring is not open.
  std::optional<WriteLease> acquire(Timeout timeout = {});
  /// Waits for the oldest slot to be ready, and starts its transfer, which the device's queue then
  /// waits for. Empty if the time runs out or the ring has ended(). A failed ring gives the slots
  /// that are ready and then throws its error.
  std::optional<ReadLease> read(Timeout timeout = {});
  /// The same, for another queue of the ring's context.
  std::optional<ReadLease> read(const Device& queue, Timeout timeout = {});

  /// No more slots are acquired; those that were still reach the reader.
  void close();
  /// Every wait ends now, and unread slots are lost.
  void cancel();
  /// No more slots are acquired, and the reader gets `error`. The first error stands.
  void fail(std::exception_ptr error);
  /// Empties the ring and opens it again. Throws std::logic_error while a lease is out.
  void reopen();

  State state() const;
  /// Whether it is cancelled, or closed with nothing left to read.
  bool ended() const;
  /// How many slots are ready and not yet read.
  std::size_t level() const;
  std::size_t depth() const;
  std::size_t slot_bytes() const;
  /// Never `automatic`.
  Transfer transfer() const;

 private:
  std::shared_ptr<detail::Ring> ring_;
};

}  // namespace pinfeed
