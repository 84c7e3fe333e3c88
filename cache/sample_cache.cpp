#include "cache/sample_cache.h"

#include <algorithm>
#include <system_error>

#include "core/files/cache.h"

namespace pinfeed::detail {

SampleCache::SampleCache(const Spec& spec)
    : samples_(spec.samples), expected_bytes_(spec.expected_bytes) {
  const Cache& sizes = spec.sizes;
  if (sizes.device != 0 && spec.device.is_host()) {
    notices_.add("device", "is not used, because this loader's device is 'cpu'");
  } else if (sizes.device != 0) {
    tiers_.push_back(&device_.emplace(spec.device, sizes.device, notices_));
  }
  try {
    if (sizes.memory != 0) {
      tiers_.push_back(&memory_.emplace(spec.dataset, sizes.memory,
                                        spec.device_decodes ? &spec.device : nullptr, notices_));
    }
  } catch (const std::system_error& error) {
    notices_.add("memory", "is not used: " + error.code().message());
  }
  const std::filesystem::path root = sizes.folder.empty() ? cache_folder() : sizes.folder;
  if (sizes.disk != 0 && root.empty()) {
    notices_.add("disk", "is not used, because there is no home folder: give it a folder");
  } else if (sizes.disk != 0) {
    disk_.emplace(absolute(root), spec.dataset, sizes.disk, notices_);
  }
  const std::size_t on_device = device_ ? device_->free_bytes() : 0;
  if (memory_) memory_->prepare(expected_bytes_ - std::min(expected_bytes_, on_device));
}

CacheBytes SampleCache::used_bytes() const {
  return {device_ ? device_->used_bytes() : 0, memory_ ? memory_->used_bytes() : 0,
          disk_ ? disk_->used_bytes() : 0};
}

Held SampleCache::find(SampleKey key) const {
  for (Tier* tier : tiers_) {
    if (const EntryHead* head = tier->find(key)) return {tier, head};
  }
  return {};
}

const EntryHead* SampleCache::read_from_disk(SampleKey key, Sample& sample) const {
  return disk_ ? disk_->read(key, sample) : nullptr;
}

bool SampleCache::has_room_for(std::size_t bytes) const {
  return std::ranges::any_of(tiers_, [&](const Tier* tier) { return tier->free_bytes() >= bytes; });
}

bool SampleCache::disk_wants(std::size_t bytes) const {
  // A disk that can hold the whole dataset gets all of it, for the next run. A smaller one is worth
  // more for what memory lacks.
  const std::size_t whole = expected_bytes_ != 0 ? expected_bytes_ : bytes * samples_;
  return disk_ && disk_->free_bytes() >= bytes && (disk_->limit() >= whole || !has_room_for(bytes));
}

Held SampleCache::reserve(std::string_view head) {
  for (Tier* tier : tiers_) {
    if (const EntryHead* room = tier->reserve(head)) return {tier, room};
  }
  return {};
}

bool SampleCache::write_to_disk(std::string_view head, Bytes body) {
  return disk_ && disk_->write(head, body);
}

}  // namespace pinfeed::detail
