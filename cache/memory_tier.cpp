// The memory starts with a word that counts the entries' bytes, and then the buckets. A bucket
// holds the offset of its newest entry's head, and the granule before each head the offset of the
// next in its chain. All zeros is an empty tier.
#include "cache/memory_tier.h"

#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <system_error>

#include "core/arithmetic.h"
#include "core/hashing/digest.h"
#include "core/system/machine.h"
#include "core/text.h"
#include "pinfeed/cache.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kUsedBytesAt = 0;
constexpr std::size_t kBucketsAt = 64;
constexpr std::size_t kLinkBytes = 16;
/// It takes no more pages once the machine has only this much left.
constexpr std::size_t kLeftToTheTrainer = std::size_t{1} << 30;

std::size_t affordable(std::size_t asked, Notices& notices) {
  const std::size_t available = available_memory();
  std::size_t bytes =
      asked == Cache::kModestShare ? available / 4 : std::min(asked, available / 4 * 3);
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur);
  if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur / 4);
  if (asked != Cache::kModestShare && bytes < asked) {
    notices.add("memory", text("gets ", mebibytes(bytes), " instead of ", mebibytes(asked),
                               ", because this process cannot spare more"));
  }
  const std::size_t page = sysconf(_SC_PAGESIZE);
  return std::max(bytes / page, std::size_t{1}) * page;
}

}  // namespace

MemoryTier::MemoryTier(const std::string& dataset, std::size_t bytes, const Device* device,
                       Notices& notices)
    : notices_(notices),
      memory_(text("pinfeed-samples-", kSampleCacheVersion, "-", std::hex,
                   Digest().add(dataset).add(bytes).value()),
              [&] { return affordable(bytes, notices); }),
      buckets_(std::bit_ceil(memory_.bytes().size() / (32 << 10) + 2)),
      first_entry_(kBucketsAt + buckets_ * sizeof(std::uint64_t)) {
  if (!memory_.commit(0, first_entry_)) throw std::system_error(ENOMEM, std::generic_category());
  if (device == nullptr) return;
  pinned_.emplace(
      memory_.bytes(),
      [this](std::size_t offset, std::size_t size) { return commit(offset, size); }, *device,
      notices);
}

void MemoryTier::prepare(std::size_t expected_bytes) {
  if (pinned_) pinned_->want(first_entry_ + std::max(expected_bytes, used_bytes()));
}

std::atomic_ref<std::uint64_t> MemoryTier::word_at(std::size_t offset) const {
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(&memory_.bytes()[offset]));
}

std::size_t MemoryTier::offset_of(const void* bytes) const {
  return static_cast<const std::byte*>(bytes) - memory_.bytes().data();
}

std::size_t MemoryTier::bucket_of(SampleKey key) const {
  return kBucketsAt + key.place % buckets_ * sizeof(std::uint64_t);
}

std::size_t MemoryTier::used_bytes() const { return word_at(kUsedBytesAt); }

std::size_t MemoryTier::free_bytes() const {
  const std::size_t taken = first_entry_ + used_bytes() + KeptBody::kOverrun;
  return is_starved_ ? 0 : memory_.bytes().size() - std::min(taken, memory_.bytes().size());
}

const EntryHead* MemoryTier::find(SampleKey key) const {
  for (std::size_t at = word_at(bucket_of(key)); at != 0; at = word_at(at - kLinkBytes)) {
    const auto* head = reinterpret_cast<const EntryHead*>(&memory_.bytes()[at]);
    if (key.finds(head->key)) return head;
  }
  return nullptr;
}

KeptBody MemoryTier::body_of(const EntryHead& head) {
  KeptBody body{head.body_bytes, head.body_after()};
  if (pinned_) pinned_->locate(offset_of(body.host), body);
  return body;
}

bool MemoryTier::commit(std::size_t offset, std::size_t size) {
  // Past a cgroup's limit no call fails, and the kernel kills a process. So it looks, now and then.
  constexpr std::size_t kLookEvery = 16 << 20;
  const bool looks = offset / kLookEvery != (offset + size) / kLookEvery;
  const std::size_t to_spare = std::min(kLeftToTheTrainer, memory_.bytes().size() / 4);
  if (!is_starved_ && (!looks || available_memory() > size + to_spare) &&
      memory_.commit(offset, size))
    return true;
  is_starved_ = true;
  notices_.add("memory",
               text("stops at ", mebibytes(used_bytes()), ", because memory is running out"));
  return false;
}

EntryHead* MemoryTier::reserve(std::string_view head) {
  const std::size_t bytes =
      kLinkBytes + head.size() + round_up<std::size_t>(head_in(head).body_bytes, 16);
  std::uint64_t used = used_bytes();
  do {
    if (is_starved_ || first_entry_ + used + bytes + KeptBody::kOverrun > memory_.bytes().size())
      return nullptr;
  } while (!word_at(kUsedBytesAt).compare_exchange_weak(used, used + bytes));

  const std::size_t start = first_entry_ + used;
  // It waits, because several threads there give pages faster than this one could.
  const bool is_pinned = pinned_ && pinned_->wait_for(start + bytes);
  if (!is_pinned && !commit(start, bytes)) return nullptr;
  return static_cast<EntryHead*>(
      std::memcpy(&memory_.bytes()[start + kLinkBytes], head.data(), head.size()));
}

void MemoryTier::write_body(const EntryHead& head, Bytes body) {
  std::memcpy(&memory_.bytes()[offset_of(head.body_after())], body.data(), body.size());
}

void MemoryTier::publish(EntryHead& head) {
  const std::size_t at = offset_of(&head);
  const std::atomic_ref<std::uint64_t> bucket = word_at(bucket_of(head.key));
  std::uint64_t newest = bucket;
  do {
    word_at(at - kLinkBytes) = newest;
  } while (!bucket.compare_exchange_weak(newest, at));
}

}  // namespace pinfeed::detail
