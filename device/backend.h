// What a back end provides. Nothing outside device/ knows which one runs.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>

#include "pinfeed/device.h"
#include "pinfeed/error.h"
#include "pinfeed/types.h"

namespace pinfeed::detail {

/// The one device failure that freeing memory can cure.
class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A driver's threads and handles stay with the parent, so a child that used them would hang.
[[noreturn]] inline void refuse_after_fork(const std::string& driver) {
  throw DeviceError(driver +
                    " cannot be used after a fork, because the parent process has used it: start "
                    "the child with 'spawn', or use device 'cpu' in it");
}

/// Every image object is RGBA.
constexpr std::size_t kImageChannels = 4;

enum class MemoryKind {
  device,
  pinned,    ///< page-locked, always at host(), and only ever the source or target of a transfer
  mappable,  ///< page-locked, and at any moment either mapped or open to kernels
  shared,    ///< at host() for the host and for kernels alike
  borrowed,  ///< from Backend::borrow
};

class Memory {
 public:
  Memory(MemoryKind kind, std::size_t size) : kind_(kind), size_(size) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  MemoryKind kind() const { return kind_; }
  std::size_t size() const { return size_; }
  /// Unique in the process, which a handle is not: drivers reuse those.
  std::uint64_t serial() const { return serial_; }
  /// The back end's own name for it.
  virtual void* handle() const = 0;
  /// Null unless the host can always address it.
  virtual std::byte* host() const { return nullptr; }

 private:
  MemoryKind kind_;
  std::size_t size_;
  inline static std::atomic<std::uint64_t> next_serial_ = 0;
  std::uint64_t serial_ = next_serial_++;
};

/// Part of some memory whose handle is an address.
class AddressedPart : public Memory {
 public:
  AddressedPart(const Memory& whole, std::size_t offset, std::size_t bytes)
      : Memory(whole.kind(), bytes),
        address_(static_cast<std::byte*>(whole.handle()) + offset),
        host_(whole.host() != nullptr ? whole.host() + offset : nullptr) {}
  void* handle() const override { return address_; }
  std::byte* host() const override { return host_; }

 private:
  void* address_;
  std::byte* host_;
};

/// A point in a stream.
class Event {
 public:
  virtual ~Event() = default;
  /// Throws DeviceError if the work before it failed.
  virtual bool done() const = 0;
  /// Sleeps; never spins.
  virtual void wait() const = 0;
  /// Both are done, and both come from streams of pinfeed's own.
  virtual double seconds_since(const Event& earlier) const = 0;
};
using EventPtr = std::shared_ptr<const Event>;

/// Waits for `event`, if there is one, in a destructor: memory must not be freed under a running
/// command.
inline void wait_quietly(const EventPtr& event) noexcept {
  try {
    if (event) event->wait();
  } catch (const DeviceError&) {  // a failed device runs nothing more
  }
}

/// A kernel's entry point and its bound arguments. One thread uses it at a time.
class Entry {
 public:
  virtual ~Entry() = default;
  virtual void bind(unsigned index, const Memory& memory) = 0;
  virtual void bind(unsigned index, std::uint32_t value) = 0;
  virtual std::size_t max_group_size() const = 0;
};

class Program {
 public:
  virtual ~Program() = default;
  /// What Backend::load takes. Empty if the driver gives none.
  virtual std::string binary() const = 0;
  virtual std::unique_ptr<Entry> entry(const std::string& name) const = 0;
};

/// Work-groups are one-dimensional, in a two-dimensional grid.
struct Grid {
  std::size_t group_size;
  std::size_t groups_x;
  std::size_t groups_y;
};

/// An in-order queue, safe on any thread. No call waits, so host memory that one names must last
/// until a later event is done.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual void* handle() const = 0;
  virtual bool can_map() const { return false; }

  virtual void write(Memory& to, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, const Memory& from, std::size_t offset, std::size_t bytes) = 0;
  /// To the start of `to`.
  virtual void copy(Memory& to, const Memory& from, std::size_t offset, std::size_t bytes) = 0;
  virtual void launch(Entry& entry, const Grid& grid) = 0;
  /// Only where can_map(). The pointer is usable once a later event is done.
  virtual std::byte* map(Memory& /*memory*/, Access /*access*/) { return nullptr; }
  virtual void unmap(Memory& /*memory*/, std::byte* /*mapped*/) {}

  /// Also sends the queued work on its way, so that other streams may wait for the event.
  virtual EventPtr record() = 0;
  /// Makes later work wait for `event`.
  virtual void wait(const Event& event) = 0;

  /// Makes later work wait for everything that is now queued on `other`.
  void follow(Stream& other) {
    if (&other != this) wait(*other.record());
  }
};

struct BuiltProgram;

class Backend {
 public:
  virtual ~Backend() = default;
  virtual const DeviceInfo& info() const = 0;
  /// The context.
  virtual void* handle() const = 0;
  virtual std::unique_ptr<Memory> allocate(MemoryKind kind, std::size_t bytes) = 0;
  /// An image object whose channels are of `dtype`, where require_image_support() allows it.
  virtual std::unique_ptr<Memory> allocate_image(Size /*size*/, DType /*dtype*/) {
    throw DeviceError("the device has no image objects");
  }
  /// Pins whole pages that the caller owns, for kernels to read and write in place. An OpenCL
  /// driver may give them a copy instead, so the caller must try it. Throws DeviceError if it is
  /// refused.
  virtual std::unique_ptr<Memory> borrow(std::span<std::byte> /*pages*/) {
    throw DeviceError("the device cannot address the host's memory");
  }
  /// Some bytes of `whole`, which must outlive them. `offset` is a multiple of part_alignment().
  virtual std::unique_ptr<Memory> part_of(const Memory& whole, std::size_t offset,
                                          std::size_t bytes) {
    return std::make_unique<AddressedPart>(whole, offset, bytes);
  }
  virtual std::size_t part_alignment() const { return 256; }  // what DLPack asks for
  virtual std::shared_ptr<Stream> new_stream() = 0;
  /// What no process has taken, where the driver tells; else all.
  virtual std::size_t free_bytes() const { return info().memory_bytes; }

  /// The most that one allocation can have.
  virtual std::size_t largest_allocation() const { return info().memory_bytes; }
  /// What one work-group may declare.
  virtual std::size_t local_memory_bytes() const { return 0; }
  virtual std::string compile_options() const = 0;
  virtual std::shared_ptr<Program> compile(const std::string& source) = 0;
  virtual std::shared_ptr<Program> load(const std::string& binary) = 0;

  std::mutex programs_mutex;
  /// By source. Under programs_mutex, for build_program().
  std::map<std::string, std::shared_ptr<const BuiltProgram>> programs;
};

}  // namespace pinfeed::detail
