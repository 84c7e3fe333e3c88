#include "pinfeed/buffer_pool.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "core/system/process.h"
#include "core/text.h"
#include "device/backend.h"

namespace pinfeed {
namespace detail {

/// Memory, and the events after which nothing reads it.
struct Block {
  struct Reader {
    Device queue;
    EventPtr event;
  };
  std::unique_ptr<Memory> memory;
  std::vector<Reader> readers;

  Block() = default;
  Block(Block&&) = default;
  ~Block() {
    for (const Reader& reader : readers) wait_quietly(reader.event);
  }
  /// Whether new work on `stream` could use it without waiting for another stream.
  bool quiet(const Stream* stream = nullptr) const {
    return std::ranges::all_of(readers, [&](const Reader& reader) {
      return &reader.queue.stream() == stream || reader.event->done();
    });
  }
};

namespace {

void add_queue(std::vector<Device>& queues, const Device& queue, const Device& owner) {
  if (queue.backend().handle() != owner.backend().handle()) {
    throw std::invalid_argument("the queue belongs to another context than the buffer");
  }
  const auto same = [&](const Device& known) {
    return known.stream().handle() == queue.stream().handle();
  };
  if (std::ranges::none_of(queues, same)) queues.push_back(queue);
}

}  // namespace

struct PoolState {
  Device device;
  PoolOptions options;
  ForkGuard fork_guard{};

  std::mutex mutex{};
  std::list<Block> idle{};              // under mutex; oldest first
  std::vector<Device> readers{device};  // under mutex; of every lasting buffer
  PoolUsage usage{};                    // under mutex
  bool open = true;                     // under mutex; false once the BufferPool is gone

  std::size_t& in_use(Lifetime lifetime) {
    return lifetime == Lifetime::scratch ? usage.scratch_bytes : usage.lasting_bytes;
  }
  /// Moves a block to `out`, to be used or freed after the lock is dropped.
  void withdraw(std::list<Block>::iterator block, std::list<Block>& out) {
    usage.idle_bytes -= block->memory->size();
    out.splice(out.end(), idle, block);
  }
};

struct Loan {
  std::shared_ptr<PoolState> pool;
  Lifetime lifetime;
  std::unique_ptr<Memory> memory;
  std::vector<Device> queues;

  Loan(std::shared_ptr<PoolState> from, Lifetime account, std::unique_ptr<Memory> lent)
      : pool(std::move(from)), lifetime(account), memory(std::move(lent)) {}

  ~Loan() {
    if (pool->fork_guard.forked()) {
      new std::tuple(std::move(pool), std::move(memory), std::move(queues));  // the parent's
      return;
    }
    Block block;
    block.memory = std::move(memory);
    bool reusable = true;
    const std::lock_guard lock(pool->mutex);
    try {
      if (lifetime == Lifetime::lasting) {
        for (const Device& queue : pool->readers) add_queue(queues, queue, pool->device);
      }
      for (const Device& queue : queues) block.readers.push_back({queue, queue.stream().record()});
    } catch (...) {
      reusable = false;
    }
    pool->in_use(lifetime) -= block.memory->size();
    if (reusable && pool->open) {
      pool->usage.idle_bytes += block.memory->size();
      pool->idle.push_back(std::move(block));
    }
  }
};

namespace {

/// A consumer that runs ahead of its GPU returns buffers that are still being read. The pool grows
/// until this many fit a request, and then queues behind the oldest.
constexpr std::size_t kMaxBusyFits = 2;

/// Takes the idle block that serves a request best, if there is one. Under the pool's mutex.
void take_fit(PoolState& pool, std::size_t bytes, const Stream& stream, bool accept_busy,
              std::list<Block>& out) {
  const auto none = pool.idle.end();
  auto best = none;
  auto oldest_busy = none;
  std::size_t busy = 0;
  for (auto block = pool.idle.begin(); block != none; ++block) {
    const std::size_t size = block->memory->size();
    if (size < bytes ||
        static_cast<double>(size - bytes) > pool.options.max_waste * static_cast<double>(size)) {
      continue;
    }
    if (!block->quiet(&stream)) {
      if (busy++ == 0) oldest_busy = block;
    } else if (best == none || size < best->memory->size()) {
      best = block;
    }
  }
  if (best == none && (accept_busy || busy >= kMaxBusyFits)) best = oldest_busy;
  if (best != none) pool.withdraw(best, out);
}

/// Takes the largest idle block that a request has just outgrown, so that slowly rising sizes leave
/// no trail. One of less than half the size serves some other purpose. Under the pool's mutex.
void take_outgrown(PoolState& pool, std::size_t bytes, std::list<Block>& out) {
  auto best = pool.idle.end();
  for (auto block = pool.idle.begin(); block != pool.idle.end(); ++block) {
    const std::size_t size = block->memory->size();
    if (size >= bytes || size < bytes / 2 || !block->quiet()) continue;
    if (best == pool.idle.end() || size > best->memory->size()) best = block;
  }
  if (best != pool.idle.end()) pool.withdraw(best, out);
}

std::unique_ptr<Memory> recycle(PoolState& pool, const BufferRequest& request, bool accept_busy) {
  if (request.fresh) return nullptr;
  Stream& stream = (request.queue != nullptr ? *request.queue : pool.device).stream();
  std::list<Block> taken;
  {
    const std::lock_guard lock(pool.mutex);
    take_fit(pool, request.bytes, stream, accept_busy, taken);
    if (taken.empty()) {
      take_outgrown(pool, request.bytes, taken);
      return nullptr;
    }
    Block& block = taken.front();
    for (const Block::Reader& reader : block.readers) {
      if (&reader.queue.stream() != &stream && !reader.event->done()) stream.wait(*reader.event);
    }
    block.readers.clear();
    pool.in_use(request.lifetime) += block.memory->size();
  }
  return std::move(taken.front().memory);
}

std::unique_ptr<Memory> allocate(PoolState& pool, const BufferRequest& request) {
  const std::lock_guard lock(pool.mutex);
  if (request.bytes > pool.options.max_bytes - pool.usage.total_bytes()) {
    throw OutOfMemory(text("the pool's max_bytes is ", mebibytes(pool.options.max_bytes)));
  }
  auto memory = pool.device.backend().allocate(MemoryKind::device, request.bytes);
  pool.in_use(request.lifetime) += request.bytes;
  pool.usage.peak_bytes = std::max(pool.usage.peak_bytes, pool.usage.total_bytes());
  ++pool.usage.allocations;
  return memory;
}

}  // namespace
}  // namespace detail

Buffer::Buffer(std::unique_ptr<detail::Loan> loan) : loan_(std::move(loan)) {}
Buffer::Buffer(Buffer&&) noexcept = default;
Buffer& Buffer::operator=(Buffer&&) noexcept = default;
Buffer::~Buffer() = default;

std::size_t Buffer::size() const { return memory().size(); }

void* Buffer::handle() const { return memory().handle(); }

detail::Memory& Buffer::memory() const {
  if (!loan_) throw std::logic_error("the buffer was moved from");
  return *loan_->memory;
}

void Buffer::record_use(const Device& queue) {
  if (!loan_) throw std::logic_error("the buffer was moved from");
  detail::add_queue(loan_->queues, queue, loan_->pool->device);
}

BufferPool::BufferPool(Device device, PoolOptions options)
    : state_(new detail::PoolState{std::move(device), options}) {
  if (!(options.max_waste >= 0 && options.max_waste <= 1)) {
    throw std::invalid_argument("max_waste must be from 0 to 1");
  }
}

BufferPool::~BufferPool() {
  if (state_->fork_guard.forked()) {
    new std::shared_ptr(std::move(state_));  // the parent's
    return;
  }
  {
    const std::lock_guard lock(state_->mutex);
    state_->open = false;
  }
  trim();
}

Buffer BufferPool::acquire(const BufferRequest& request) {
  using detail::mebibytes;
  std::vector<Device> queues;
  detail::add_queue(queues, request.queue != nullptr ? *request.queue : device(), device());
  std::unique_ptr<detail::Memory> memory;
  for (const bool last_resort : {false, true}) {
    memory = detail::recycle(*state_, request, last_resort);
    if (memory) break;
    try {
      if (last_resort) trim();
      memory = detail::allocate(*state_, request);
      break;
    } catch (const detail::OutOfMemory& error) {
      if (!last_resort) continue;
      const DeviceInfo& info = device().info();
      throw detail::OutOfMemory(
          detail::text("out of memory on ", info.id, " (", info.name, ", ",
                       mebibytes(info.memory_bytes), "): asked for ", mebibytes(request.bytes),
                       " with ", mebibytes(usage().total_bytes()), " in use in this pool, and ",
                       error.what(), ". Keep fewer batches alive, or lower batch_size or depth"));
    }
  }
  Buffer buffer(std::make_unique<detail::Loan>(state_, request.lifetime, std::move(memory)));
  buffer.loan_->queues = std::move(queues);
  return buffer;
}

void BufferPool::record_use(const Device& queue) {
  const std::lock_guard lock(state_->mutex);
  detail::add_queue(state_->readers, queue, device());
}

void BufferPool::trim() {
  std::list<detail::Block> freed;
  const std::lock_guard lock(state_->mutex);
  freed.swap(state_->idle);
  state_->usage.idle_bytes = 0;
}

PoolUsage BufferPool::usage() const {
  const std::lock_guard lock(state_->mutex);
  return state_->usage;
}

const Device& BufferPool::device() const { return state_->device; }

}  // namespace pinfeed
