#include "cache/device_tier.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/text.h"
#include "device/kernels/mover.h"

namespace pinfeed::detail {

DeviceTier::DeviceTier(const Device& device, std::size_t bytes, Notices& notices)
    : queue_(device.with_new_queue()),
      notices_(notices),
      unallocated_(std::min(bytes, device.info().memory_bytes / 4 * 3)),
      free_(unallocated_) {
  // A batch takes a launch for each chunk that it reads.
  chunk_bytes_ = std::min(std::max<std::size_t>(unallocated_ / 16, 256 << 20),
                          device.backend().largest_allocation());
  if (unallocated_ == bytes) return;
  notices.add("device", text("gets ", mebibytes(unallocated_), " instead of ", mebibytes(bytes),
                             ", which is three quarters of the device's memory"));
}

const EntryHead* DeviceTier::find(SampleKey key) const {
  const std::lock_guard lock(mutex_);
  for (auto [found, end] = by_place_.equal_range(key.place); found != end; ++found) {
    if (key.finds(found->second->key)) return found->second;
  }
  return nullptr;
}

KeptBody DeviceTier::body_of(const EntryHead& head) {
  const Place& place = reinterpret_cast<const Place*>(&head)[-1];
  return {head.body_bytes, nullptr, place.chunk, place.offset, &queue_};
}

bool DeviceTier::add_chunk(std::size_t least_bytes) {
  const std::size_t bytes =
      std::min(chunk_bytes_, unallocated_) / Mover::kUnitBytes * Mover::kUnitBytes;
  if (bytes < least_bytes) return false;
  try {
    if (queue_.backend().free_bytes() < bytes + queue_.info().memory_bytes / 10) {
      throw OutOfMemory("a tenth of the device's memory is left to the model");
    }
    chunks_.push_back(queue_.backend().allocate(MemoryKind::device, bytes));
  } catch (const DeviceError& error) {
    notices_.add("device", text("stops at ", mebibytes(used_), ": ", error.what()));
    unallocated_ = 0;
    free_ = left_in_chunk_;
    return false;
  }
  unallocated_ -= bytes;
  left_in_chunk_ = bytes;
  return true;
}

EntryHead* DeviceTier::reserve(std::string_view head) {
  // Heads stay on the host. This keeps their sum near the tier's own size at the most.
  constexpr std::size_t kSmallHead = 4 << 10;
  if (head_in(head).column_bytes > std::max<std::size_t>(head_in(head).body_bytes, kSmallHead)) {
    notices_.add("device",
                 "leaves out samples whose targets are larger than their image; the memory and "
                 "disk tiers take them");
    return nullptr;
  }
  const std::size_t bytes = round_up<std::size_t>(head_in(head).body_bytes, Mover::kUnitBytes);
  const std::lock_guard lock(mutex_);
  if (bytes > left_in_chunk_ && !add_chunk(bytes)) return nullptr;
  const Place place{chunks_.back().get(), chunks_.back()->size() - left_in_chunk_};
  left_in_chunk_ -= bytes;
  used_ += bytes;
  free_ = unallocated_ + left_in_chunk_;
  std::string& stored = heads_.emplace_back(reinterpret_cast<const char*>(&place), sizeof place);
  return reinterpret_cast<EntryHead*>(stored.append(head).data() + sizeof place);
}

void DeviceTier::write_body(const EntryHead& head, Bytes body) {
  const KeptBody room = body_of(head);
  queue_.stream().write(*room.memory, room.offset, body.data(), body.size());
  queue_.stream().record()->wait();
}

void DeviceTier::publish(EntryHead& head) {
  const std::lock_guard lock(mutex_);
  by_place_.emplace(head.key.place, &head);
}

}  // namespace pinfeed::detail
