#include "pinfeed/circular_buffer.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "circular_buffer/staging.h"
#include "core/text.h"

namespace pinfeed {

using State = CircularBuffer::State;

namespace detail {

struct Slot {
  enum class Phase { free, filling, ready, reading };

  // Under the ring's mutex.
  Phase phase = Phase::free;
  std::size_t writers = 0;  // leases out, while filling
  std::size_t end = 0;
  bool spoiled = false;  // a writer gave up, so it never becomes ready

  // For those who hold its leases, and under the mutex while there is none.
  std::unique_ptr<Staging> staging;
  std::any metadata;
  std::optional<Device> stranded_on;  // its reader's queue, if a hand-over or its return failed

  Slot() = default;
  Slot(Slot&&) = default;
  ~Slot() {
    try {
      recover();
    } catch (const DeviceError&) {  // a failed device runs nothing more
    }
  }

  void recover() {
    if (stranded_on) staging->recover(*stranded_on);
    stranded_on.reset();
  }
};

struct Ring {
  Device device;
  RingOptions options;
  std::vector<Slot> slots{};

  std::mutex mutex{};
  std::condition_variable for_writers{};
  std::condition_variable for_readers{};
  // Under mutex. The n-th slot to be acquired or read is slots[n % depth].
  std::size_t acquired = 0;
  std::size_t read = 0;
  State state = State::open;
  std::exception_ptr error{};

  Slot& next_to_write() { return slots[acquired % slots.size()]; }
  Slot& next_to_read() { return slots[read % slots.size()]; }
  bool ended() const {
    return state == State::cancelled || (state == State::closed && read == acquired);
  }

  /// Cancelled overrides failed, which overrides closed. Under mutex.
  void enter(State next, std::exception_ptr cause = {}) {
    if (state == State::cancelled || (state == State::failed && next != State::cancelled)) return;
    state = next;
    error = std::move(cause);
    for_writers.notify_all();
    for_readers.notify_all();
  }

  /// A writer's lease ends, having written up to `end` or, with a `cause`, having given up.
  void leave(Slot& slot, std::size_t end, std::exception_ptr cause) {
    const std::lock_guard lock(mutex);
    slot.end = std::max(slot.end, end);
    if (cause) {
      slot.spoiled = true;
      enter(State::failed, std::move(cause));
    }
    if (--slot.writers == 0 && !slot.spoiled) {
      slot.phase = Slot::Phase::ready;
      for_readers.notify_all();
    }
  }
};

}  // namespace detail

namespace {

using detail::Slot;
using Clock = std::chrono::steady_clock;

Clock::time_point deadline_after(CircularBuffer::Timeout timeout) {
  constexpr std::chrono::nanoseconds kForever = std::chrono::hours(24 * 365 * 100);
  return Clock::now() + std::min(timeout.value_or(kForever), kForever);
}

}  // namespace

CircularBuffer::CircularBuffer(const Device& device, const RingOptions& options)
    : ring_(new detail::Ring{device, options}) {
  if (options.depth == 0 || options.slot_bytes == 0) {
    throw std::invalid_argument("a ring's depth and slot_bytes must be at least 1");
  }
  ring_->options.transfer = detail::choose_transfer(device, options.transfer);
  ring_->slots.resize(options.depth);
  const Device uploads = device.with_new_queue();
  try {
    for (Slot& slot : ring_->slots) {
      slot.staging = detail::Staging::make(uploads, transfer(), options.slot_bytes);
    }
  } catch (const detail::OutOfMemory& error) {
    throw detail::OutOfMemory(detail::text(
        "out of memory on ", device.info().id, " for a ring of ", options.depth, " slots of ",
        detail::mebibytes(options.slot_bytes), ": ", error.what(), ". Lower batch_size or depth"));
  }
}

CircularBuffer::~CircularBuffer() { cancel(); }

std::optional<WriteLease> CircularBuffer::acquire(Timeout timeout) {
  using std::chrono::microseconds;
  const Clock::time_point start = Clock::now();
  const Clock::time_point deadline = deadline_after(timeout);
  std::unique_lock lock(ring_->mutex);
  for (;;) {
    const auto has_turn = [&] {
      return ring_->state != State::open || ring_->next_to_write().phase == Slot::Phase::free;
    };
    if (!ring_->for_writers.wait_until(lock, deadline, has_turn)) return std::nullopt;
    if (ring_->state != State::open) return std::nullopt;
    try {
      ring_->next_to_write().recover();
      if (ring_->next_to_write().staging->writable()) break;
    } catch (const DeviceError&) {
      ring_->enter(State::failed, std::current_exception());
      throw;
    }
    // The device still has the slot. A driver's wait could not be cancelled, so look again soon.
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return std::nullopt;
    const auto nap =
        std::clamp<Clock::duration>((now - start) / 16, microseconds(20), microseconds(2000));
    ring_->for_writers.wait_until(lock, std::min(deadline, now + nap));
  }
  Slot& slot = ring_->next_to_write();
  ++ring_->acquired;
  slot.phase = Slot::Phase::filling;
  slot.writers = 1;
  slot.end = 0;
  return WriteLease(ring_, slot);
}

std::optional<ReadLease> CircularBuffer::read(Timeout timeout) {
  return read(ring_->device, timeout);
}

std::optional<ReadLease> CircularBuffer::read(const Device& queue, Timeout timeout) {
  if (queue.backend().handle() != ring_->device.backend().handle()) {
    throw std::invalid_argument("the queue belongs to another context than the ring");
  }
  std::unique_lock lock(ring_->mutex);
  const auto is_ready = [&] { return ring_->next_to_read().phase == Slot::Phase::ready; };
  ring_->for_readers.wait_until(lock, deadline_after(timeout), [&] {
    return is_ready() || ring_->ended() || ring_->state == State::failed;
  });
  if (ring_->ended()) return std::nullopt;
  if (!is_ready()) {
    if (ring_->error) std::rethrow_exception(ring_->error);
    return std::nullopt;
  }
  Slot& slot = ring_->next_to_read();
  ++ring_->read;
  slot.phase = Slot::Phase::reading;
  if (ring_->ended()) ring_->for_readers.notify_all();
  lock.unlock();

  ReadLease lease(ring_, slot, queue);
  try {
    slot.staging->hand_over(queue.stream(), slot.end);
  } catch (...) {
    slot.stranded_on = queue;
    fail(std::current_exception());
    throw;
  }
  return lease;
}

void CircularBuffer::close() {
  const std::lock_guard lock(ring_->mutex);
  ring_->enter(State::closed);
}

void CircularBuffer::cancel() {
  const std::lock_guard lock(ring_->mutex);
  ring_->enter(State::cancelled);
}

void CircularBuffer::fail(std::exception_ptr error) {
  if (!error) throw std::invalid_argument("fail() needs an error to deliver");
  const std::lock_guard lock(ring_->mutex);
  ring_->enter(State::failed, std::move(error));
}

void CircularBuffer::reopen() {
  std::vector<std::any> unread;  // destroyed after the lock is dropped: it is the user's code
  const std::lock_guard lock(ring_->mutex);
  for (const Slot& slot : ring_->slots) {
    if (slot.writers != 0 || slot.phase == Slot::Phase::reading) {
      throw std::logic_error("the ring cannot be reopened while a lease is out");
    }
  }
  for (Slot& slot : ring_->slots) {
    slot.phase = Slot::Phase::free;
    slot.spoiled = false;
    unread.push_back(std::exchange(slot.metadata, {}));
  }
  ring_->read = ring_->acquired;
  ring_->state = State::open;
  ring_->error = nullptr;
  ring_->for_writers.notify_all();
}

State CircularBuffer::state() const {
  const std::lock_guard lock(ring_->mutex);
  return ring_->state;
}

bool CircularBuffer::ended() const {
  const std::lock_guard lock(ring_->mutex);
  return ring_->ended();
}

std::size_t CircularBuffer::level() const {
  const std::lock_guard lock(ring_->mutex);
  return std::ranges::count(ring_->slots, Slot::Phase::ready, &Slot::phase);
}

std::size_t CircularBuffer::depth() const { return ring_->options.depth; }

std::size_t CircularBuffer::slot_bytes() const { return ring_->options.slot_bytes; }

Transfer CircularBuffer::transfer() const { return ring_->options.transfer; }

WriteLease::WriteLease(std::shared_ptr<detail::Ring> ring, Slot& slot)
    : ring_(std::move(ring)), slot_(&slot) {}

WriteLease& WriteLease::operator=(WriteLease&& other) noexcept {
  WriteLease taken(std::move(other));
  std::swap(ring_, taken.ring_);
  std::swap(slot_, taken.slot_);
  return *this;
}

WriteLease::~WriteLease() {
  if (!ring_) return;
  ring_->leave(*slot_, 0,
               std::make_exception_ptr(Error("a writer dropped its slot without committing it")));
}

Slot& WriteLease::slot() const {
  if (!ring_) throw std::logic_error("the lease has ended");
  return *slot_;
}

std::span<std::byte> WriteLease::bytes() const {
  return {slot().staging->host(), ring_->options.slot_bytes};
}

std::any& WriteLease::metadata() const { return slot().metadata; }

WriteLease WriteLease::share() const {
  Slot& shared = slot();
  const std::lock_guard lock(ring_->mutex);
  ++shared.writers;
  return {ring_, shared};
}

void WriteLease::commit(std::size_t end) {
  if (end > bytes().size()) throw std::invalid_argument("commit() is past the end of the slot");
  std::exchange(ring_, nullptr)->leave(*slot_, end, nullptr);
}

void WriteLease::fail(std::exception_ptr error) {
  if (!error) throw std::invalid_argument("fail() needs an error to deliver");
  Slot& failed = slot();
  std::exchange(ring_, nullptr)->leave(failed, 0, std::move(error));
}

ReadLease::ReadLease(std::shared_ptr<detail::Ring> ring, Slot& slot, Device queue)
    : ring_(std::move(ring)), slot_(&slot), queue_(std::move(queue)) {}

ReadLease& ReadLease::operator=(ReadLease&& other) noexcept {
  ReadLease taken(std::move(other));
  std::swap(ring_, taken.ring_);
  std::swap(slot_, taken.slot_);
  std::swap(queue_, taken.queue_);
  return *this;
}

ReadLease::~ReadLease() {
  if (!ring_) return;
  slot_->metadata.reset();
  std::exception_ptr error;
  try {
    if (!slot_->stranded_on) slot_->staging->take_back(queue_.stream());
  } catch (...) {
    slot_->stranded_on = queue_;
    error = std::current_exception();
  }
  const std::lock_guard lock(ring_->mutex);
  if (error) ring_->enter(State::failed, error);
  slot_->phase = Slot::Phase::free;
  ring_->for_writers.notify_all();
}

Slot& ReadLease::slot() const {
  if (!ring_) throw std::logic_error("the lease has ended");
  return *slot_;
}

std::size_t ReadLease::size() const { return slot().end; }

const detail::Staging& ReadLease::staging() const { return *slot().staging; }

void* ReadLease::handle() const { return staging().memory().handle(); }

cl_mem ReadLease::cl_buffer() const {
  if (staging().memory().host() != nullptr || queue_.info().kind != DeviceKind::opencl) {
    throw std::logic_error("this ring's slots are not cl_mem objects: use handle()");
  }
  return static_cast<cl_mem>(handle());
}

std::span<const std::byte> ReadLease::bytes() const {
  if (staging().memory().host() == nullptr)
    throw std::logic_error("this ring's slots are on the device");
  return {staging().host(), size()};
}

std::any& ReadLease::metadata() const { return slot().metadata; }

}  // namespace pinfeed
