// Chooses a kernel's group size by replaying a real launch.
#include <algorithm>
#include <bit>
#include <limits>

#include "core/files/cache.h"
#include "core/text.h"
#include "device/kernels/kernel.h"

namespace pinfeed::detail {
namespace {

/// Copies of the buffers that a launch writes, so that it can run again as if for the first time.
class Snapshot {
 public:
  void save(Memory& memory, BufferPool& pool, const Device& queue) {
    Buffer copy = pool.acquire({memory.size(), Lifetime::scratch, false, &queue});
    queue.stream().copy(copy.memory(), memory, 0, memory.size());
    saved_.emplace_back(&memory, std::move(copy));
  }
  void restore(Stream& stream) const {
    for (const auto& [memory, copy] : saved_) {
      stream.copy(*memory, copy.memory(), 0, memory->size());
    }
  }

 private:
  std::vector<std::pair<Memory*, Buffer>> saved_;
};

}  // namespace

void Kernel::tune(const Device& queue, Work work, Tuning tuning) {
  const bool wide = tuning == Tuning::wide;
  std::vector<std::size_t> candidates;
  for (std::size_t size = wide ? 16 : 64; size <= (wide ? 1024 : 512); size *= 2) {
    if (size <= largest_group_) candidates.push_back(size);
  }
  if (candidates.size() < 2) return;

  // Launches within a factor of about eight share a choice.
  const std::string key =
      text(name_, " ", wide, " ", std::bit_width(work.items * work.rows) / 3, "\n", program_->key);
  const std::optional<std::string> known = cache_load("tuning", key);
  for (const std::size_t size : candidates) {
    if (known != text(size)) continue;
    group_size_ = size;
    return;
  }

  Stream& stream = queue.stream();
  {
    Snapshot snapshot;
    try {
      for (const Argument& argument : bound_) {
        if (argument.written != nullptr) snapshot.save(*argument.written, *pool_, queue);
      }
    } catch (const OutOfMemory&) {
      return;  // the default size will do
    }
    double best = std::numeric_limits<double>::infinity();
    for (int round = 0; round < (wide ? 8 : 3); ++round) {
      for (const std::size_t size : candidates) {
        const EventPtr start = stream.record();
        enqueue(stream, work, size);
        const EventPtr end = stream.record();
        snapshot.restore(stream);
        end->wait();
        if (const double seconds = end->seconds_since(*start); seconds < best) {
          best = seconds;
          group_size_ = size;
        }
      }
    }
  }
  pool_->trim();  // the copies are of no more use
  cache_store("tuning", key, text(group_size_));
}

}  // namespace pinfeed::detail
