#include "cache/pinned_chunks.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <future>

#include "core/arithmetic.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kSmallestChunk = 64 << 20;

/// Whether kernels see the host's changes to borrowed memory, and the host theirs, with no command
/// in between.
bool is_borrowed_in_place(const Device& queue, Mover& mover) {
  struct alignas(1 << 16) Pages {
    std::array<Mover::Piece, 4096> units;
  };
  const auto pages = std::make_unique<Pages>();
  auto& units = pages->units;
  units[0] = {1, 2, 1};
  const std::unique_ptr<Memory> memory =
      queue.backend().borrow(std::as_writable_bytes(std::span(units)));
  return std::ranges::all_of(std::array{5U, 7U}, [&](std::uint32_t mark) {
    units[1].from = mark;
    mover.launch(queue, *memory, 0, 1, *memory, *memory);
    queue.finish();
    return units[2].from == mark;
  });
}

}  // namespace

PinnedChunks::PinnedChunks(std::span<std::byte> memory, Commit commit, const Device& device,
                           Notices& notices)
    : memory_(memory),
      commit_(std::move(commit)),
      queue_(device.with_new_queue()),
      notices_(notices),
      starts_{0} {
  // A batch takes a launch for each chunk that it reads, so they grow; but slowly, so that little
  // is pinned in vain.
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t largest = std::min(std::size_t{8} << 30, device.backend().largest_allocation());
  while (starts_.back() < memory.size()) {
    const std::size_t wanted = round_up(std::max(starts_.back() / 4, kSmallestChunk), kHugePage);
    starts_.push_back(
        std::min(starts_.back() + std::min(wanted, std::bit_floor(largest)), memory.size()));
  }
  chunks_.resize(starts_.size() - 1);
}

PinnedChunks::~PinnedChunks() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
    changed_.notify_all();
  }
  if (thread_.joinable()) thread_.join();
}

void PinnedChunks::want(std::size_t bytes) {
  if (bytes <= wanted_ || ended_) return;
  const std::lock_guard lock(mutex_);
  wanted_ = std::max<std::size_t>(wanted_, bytes);
  changed_.notify_all();
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {  // the process may have no more threads
    ended_ = true;
  }
}

bool PinnedChunks::wait_for(std::size_t bytes) {
  want(bytes);
  const auto is_pinned = [&] { return starts_[pinned_] >= bytes; };
  if (is_pinned()) return true;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ || is_pinned(); });
  return is_pinned();
}

void PinnedChunks::locate(std::size_t offset, KeptBody& body) {
  want(offset + kSmallestChunk / 2 + offset / 16);
  const std::size_t chunk = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
  if (chunk >= pinned_ || !chunks_[chunk]) return;
  body.crosses_pinned_end = offset + body.size > starts_[chunk + 1];
  if (body.crosses_pinned_end) return;
  body.memory = chunks_[chunk].get();
  body.offset = offset - starts_[chunk];
}

void PinnedChunks::run() {
  pthread_setname_np(pthread_self(), "pinfeed-pin");
  try {
    Mover mover(queue_);
    // NVIDIA's OpenCL driver fails this. The chunks then only get their pages.
    const bool can_pin = is_borrowed_in_place(queue_, mover);
    std::future<bool> given_ahead;
    for (std::size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return ended_ || starts_[chunk] < wanted_; });
      lock.unlock();
      if (ended_ || !(given_ahead.valid() ? given_ahead.get() : give_pages(chunk))) break;
      if (chunk + 1 < chunks_.size() && starts_[chunk + 1] < wanted_) {
        given_ahead = std::async(std::launch::async, &PinnedChunks::give_pages, this, chunk + 1);
      }
      if (can_pin) pin(chunk, mover);
      lock.lock();
      ++pinned_;
      changed_.notify_all();
    }
  } catch (const std::exception& error) {
    notices_.add("memory", text("is pinned only up to ", mebibytes(starts_[pinned_]),
                                ", so the CPU copies the rest to the device: ", error.what()));
  }
  const std::lock_guard lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

bool PinnedChunks::give_pages(std::size_t chunk) {
  // Clearing fresh pages takes most of the time, so threads share it. They take small pieces,
  // because meanwhile the process can map no other memory.
  constexpr std::size_t kThreads = 8;
  constexpr std::size_t kPieceBytes = 2 << 20;
  const std::size_t end = starts_[chunk + 1];
  std::atomic<std::size_t> next = starts_[chunk];
  const auto give_some = [&] {
    for (std::size_t at = 0; (at = next.fetch_add(kPieceBytes)) < end;) {
      if (ended_ || !commit_(at, std::min(kPieceBytes, end - at))) return false;
    }
    return true;
  };
  std::vector<std::future<bool>> parts(kThreads);
  for (std::future<bool>& part : parts) part = std::async(std::launch::async, give_some);
  return std::ranges::all_of(parts, [](std::future<bool>& part) { return part.get(); });
}

void PinnedChunks::pin(std::size_t chunk, Mover& mover) {
  const std::size_t start = starts_[chunk];
  std::unique_ptr<Memory> memory =
      queue_.backend().borrow(memory_.subspan(start, starts_[chunk + 1] - start));
  // An OpenCL driver pins at first use, and a refusal must show here and not in a batch.
  mover.launch(queue_, *memory, 0, 0, *memory, *memory);
  queue_.finish();
  chunks_[chunk] = std::move(memory);
}

}  // namespace pinfeed::detail
