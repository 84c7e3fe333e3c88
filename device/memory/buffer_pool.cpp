#include "pinfeed/buffer_pool.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "core/system/process.h"
#include "core/text.h"
#include "device/memory/loan.h"

namespace pinfeed {
namespace detail {

/// Memory, and the events after which nothing reads it.
struct Block {
  struct Reader {
    Device queue;
    EventPtr event;
  };
  Extent extent;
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
    throw std::invalid_argument("the queue belongs to another context than the pool");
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
  std::vector<Device> readers{device};  // under mutex; of every lasting loan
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
  void trim() {
    std::list<Block> freed;
    const std::lock_guard lock(mutex);
    freed.swap(idle);
    usage.idle_bytes = 0;
  }
};

namespace {

/// A consumer that runs ahead of its GPU returns buffers that are still being read. The pool grows
/// until this many fit a request, and then queues behind the oldest.
constexpr std::size_t kMaxBusyFits = 2;

/// Takes the idle block that serves a request best, if there is one. Under the pool's mutex.
void take_fit(PoolState& pool, const LoanRequest& request, const Stream& stream, bool accept_busy,
              std::list<Block>& out) {
  const std::size_t bytes = request.extent.bytes();
  const double max_waste = request.exact ? 0 : pool.options.max_waste;
  const auto none = pool.idle.end();
  auto best = none;
  auto oldest_busy = none;
  std::size_t busy = 0;
  for (auto block = pool.idle.begin(); block != none; ++block) {
    const std::size_t size = block->memory->size();
    if (!block->extent.covers(request.extent) ||
        static_cast<double>(size - bytes) > max_waste * static_cast<double>(size)) {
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
void take_outgrown(PoolState& pool, const Extent& wanted, std::list<Block>& out) {
  const std::size_t bytes = wanted.bytes();
  auto best = pool.idle.end();
  for (auto block = pool.idle.begin(); block != pool.idle.end(); ++block) {
    const std::size_t size = block->memory->size();
    if (!wanted.covers(block->extent) || size == bytes || size < bytes / 2 || !block->quiet())
      continue;
    if (best == pool.idle.end() || size > best->memory->size()) best = block;
  }
  if (best != pool.idle.end()) pool.withdraw(best, out);
}

/// Gives the loan idle memory, if some serves the request.
bool recycle(Loan& loan, const LoanRequest& request, bool accept_busy) {
  if (request.fresh) return false;
  PoolState& pool = *loan.pool;
  Stream& stream = loan.queue.stream();
  std::list<Block> taken;
  const std::lock_guard lock(pool.mutex);
  take_fit(pool, request, stream, accept_busy, taken);
  if (taken.empty()) {
    take_outgrown(pool, request.extent, taken);
    return false;
  }
  Block& block = taken.front();
  for (const Block::Reader& reader : block.readers) {
    if (&reader.queue.stream() != &stream && !reader.event->done()) stream.wait(*reader.event);
  }
  block.readers.clear();
  pool.in_use(request.lifetime) += block.memory->size();
  loan.extent = block.extent;
  loan.memory = std::move(block.memory);
  return true;
}

std::unique_ptr<Memory> allocate(PoolState& pool, const LoanRequest& request) {
  const Extent& extent = request.extent;
  const std::lock_guard lock(pool.mutex);
  if (extent.bytes() > pool.options.max_bytes - pool.usage.total_bytes()) {
    throw OutOfMemory(text("the pool's max_bytes is ", mebibytes(pool.options.max_bytes)));
  }
  Backend& backend = pool.device.backend();
  auto memory = extent.channel_type ? backend.allocate_image(extent.size(), *extent.channel_type)
                                    : backend.allocate(MemoryKind::device, extent.bytes());
  pool.in_use(request.lifetime) += extent.bytes();
  pool.usage.peak_bytes = std::max(pool.usage.peak_bytes, pool.usage.total_bytes());
  ++pool.usage.allocations;
  return memory;
}

}  // namespace

Loan::Loan(std::shared_ptr<PoolState> from, const LoanRequest& request)
    : pool(std::move(from)),
      lifetime(request.lifetime),
      queue(request.queue != nullptr ? *request.queue : pool->device),
      extent(request.extent) {
  record_use(queue);
  for (const bool last_resort : {false, true}) {
    if (recycle(*this, request, last_resort)) return;
    try {
      if (last_resort) pool->trim();
      memory = allocate(*pool, request);
      return;
    } catch (const OutOfMemory& error) {
      if (!last_resort) continue;
      const DeviceInfo& info = pool->device.info();
      const std::lock_guard lock(pool->mutex);
      throw OutOfMemory(
          text("out of memory on ", info.id, " (", info.name, ", ", mebibytes(info.memory_bytes),
               "): asked for ", mebibytes(extent.bytes()), " with ",
               mebibytes(pool->usage.total_bytes()), " in use in this pool, and ", error.what(),
               ". Keep fewer batches alive, or lower batch_size or depth"));
    }
  }
}

Loan::~Loan() {
  if (pool->fork_guard.forked()) {
    new std::tuple(std::move(pool), std::move(memory), std::move(users));  // the parent's
    return;
  }
  Block block;
  block.extent = extent;
  block.memory = std::move(memory);
  bool reusable = true;
  const std::lock_guard lock(pool->mutex);
  try {
    if (lifetime == Lifetime::lasting) {
      for (const Device& reader : pool->readers) record_use(reader);
    }
    for (const Device& user : users) block.readers.push_back({user, user.stream().record()});
  } catch (...) {
    reusable = false;
  }
  pool->in_use(lifetime) -= block.memory->size();
  if (reusable && pool->open) {
    pool->usage.idle_bytes += block.memory->size();
    pool->idle.push_back(std::move(block));
  }
}

void Loan::record_use(const Device& user) { add_queue(users, user, pool->device); }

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
  loan_->record_use(queue);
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
  return Buffer(std::make_unique<detail::Loan>(
      state_,
      detail::LoanRequest{{request.bytes}, request.lifetime, request.queue, request.fresh}));
}

void BufferPool::record_use(const Device& queue) {
  const std::lock_guard lock(state_->mutex);
  detail::add_queue(state_->readers, queue, device());
}

void BufferPool::trim() { state_->trim(); }

PoolUsage BufferPool::usage() const {
  const std::lock_guard lock(state_->mutex);
  return state_->usage;
}

const Device& BufferPool::device() const { return state_->device; }

}  // namespace pinfeed
