#include "sources/parquet/live_blocks.h"

namespace pinfeed::detail {

std::shared_ptr<BlockPart> LiveBlocks::find_locked(const Key& key, const Make& make) {
  if (entries_.size() >= sweep_at_) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.part.expired(); });
    sweep_at_ = 2 * entries_.size() + 64;
  }
  Entry& entry = entries_[key];
  std::shared_ptr<BlockPart> part = entry.part.lock();
  if (!part) entry.part = part = make();
  return part;
}

std::shared_ptr<BlockPart> LiveBlocks::find(const Key& key, const Make& make) {
  const std::lock_guard lock(mutex_);
  return find_locked(key, make);
}

std::shared_ptr<BlockPart> LiveBlocks::find_and_keep(const Key& key, const Make& make) {
  Recent dropped;  // their memory is freed after the lock is released
  const std::lock_guard lock(mutex_);
  std::shared_ptr<BlockPart> part = find_locked(key, make);
  if (std::optional<Recent::iterator>& place = entries_[key].recent; place) {
    recent_.splice(recent_.begin(), recent_, *place);
  } else {
    place = recent_.emplace(recent_.begin(), key, part);
    recent_bytes_ += part->bytes();
  }
  while (recent_bytes_ > kRecentBytes && recent_.size() > 2) {
    recent_bytes_ -= recent_.back().second->bytes();
    entries_[recent_.back().first].recent.reset();
    dropped.splice(dropped.end(), recent_, std::prev(recent_.end()));
  }
  return part;
}

}  // namespace pinfeed::detail
