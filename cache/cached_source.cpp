#include "cache/cached_source.h"

#include <algorithm>
#include <cstring>
#include <typeinfo>
#include <utility>

#include "core/hashing/digest.h"
#include "core/text.h"
#include "pinfeed/decoder.h"
#include "sources/combined/source_memo.h"
#include "sources/sample_stamps.h"

namespace pinfeed::detail {
namespace {

std::uint64_t digest_of(const DecodeOptions& options, bool keeps_depth) {
  Digest digest;
  digest.add(options.allow_truncated ? 1 : 0).add(options.clip_deep_gray ? 1 : 0);
  if (keeps_depth) digest.add("as stored");
  for (const auto& decoder : options.decoders) {
    if (const Decoder* kind = decoder.get()) digest.add(typeid(*kind).name());
  }
  return digest.value();
}

std::string name_of_dataset(const Source& source) {
  if (const StoredSource* stored = StoredSource::of(source)) return stored->location();
  const Source& whole = whole_of(source);
  return text("a dataset of ", whole.size(), " samples, with the digest ", std::hex,
              whole.digest());
}

/// A subset may name a sample many times.
std::size_t most_distinct_samples(const Source& source) {
  if (source.size() == kUnknownSize) return 0;
  return std::min(source.size(), whole_of(source).size());
}

std::size_t expected_bytes_of(const Source& source) {
  const std::size_t files = source.typical_bytes().value_or(0) * most_distinct_samples(source);
  return files + files / 8;
}

KeptImage with_columns(const EntryHead& head, KeptBody body, Sample& sample) {
  head.read_columns(sample);
  return {head.layout, head.jpeg_header(), body};
}

}  // namespace

CachedSource::CachedSource(const Source& source, const Cache& sizes, const DecodeOptions& decoding,
                           const Device& device, bool device_decodes, bool keeps_depth)
    : stored_(StoredSource::of(source)),
      decoding_(digest_of(decoding, keeps_depth)),
      cache_({sizes, name_of_dataset(source), most_distinct_samples(source),
              expected_bytes_of(source), device, device_decodes}) {}

SampleKey CachedSource::salted(SampleKey key) const {
  return {key.place, Digest().add(key.version).add(decoding_).value()};
}

void CachedSource::wait_or_claim(std::size_t index, std::uint64_t batch,
                                 const std::atomic<bool>& stopping, Claim& claim) {
  Stripe& stripe = stripe_of(index);
  std::unique_lock lock(stripe.mutex);
  const auto is_free = [&] {
    const Status& status = stripe.statuses[index];
    return status.state != Status::State::claimed || status.claimed_in_batch >= batch || stopping;
  };
  while (!is_free()) stripe.released.wait_for(lock, std::chrono::milliseconds(10));
  claim_if_wanted(stripe.statuses[index], index, batch, claim);
}

CachedSource::Status CachedSource::look_or_claim(std::size_t index, std::uint64_t batch,
                                                 Claim& claim) {
  Stripe& stripe = stripe_of(index);
  const std::lock_guard lock(stripe.mutex);
  Status& status = stripe.statuses[index];
  const Status before = status;
  claim_if_wanted(status, index, batch, claim);
  return before;
}

void CachedSource::claim_if_wanted(Status& status, std::size_t index, std::uint64_t batch,
                                   Claim& claim) {
  if (status.state != Status::State::wanted) return;
  status.state = Status::State::claimed;
  status.claimed_in_batch = batch;
  claim.owner_ = this;
  claim.index_ = index;
  claim.room_ = status.held;
  claim.needs_host_ = status.needs_host;
}

void CachedSource::end_claim(Claim& claim, Status::State state, Held held) {
  Stripe& stripe = stripe_of(claim.index_);
  const std::lock_guard lock(stripe.mutex);
  if (state == Status::State::wanted && !held && !claim.needs_host_) {
    stripe.statuses.erase(claim.index_);  // so that a dataset larger than the cache costs no memory
  } else {
    stripe.statuses[claim.index_] = {state, claim.needs_host_, 0, claim.key_, held};
  }
  stripe.released.notify_all();
  claim.owner_ = nullptr;
}

bool CachedSource::may_read_source(std::size_t index, std::uint64_t asker) {
  Stripe& stripe = stripe_of(index);
  const std::lock_guard lock(stripe.mutex);
  Status& status = stripe.statuses[index];
  if (status.state != Status::State::wanted) return status.state == Status::State::bypassed;
  return std::exchange(status.fetched_by, asker) != asker;
}

bool CachedSource::holds(std::size_t index, bool in_this_version) const {
  if (stored_ == nullptr) return false;
  return cache_.holds(in_this_version ? salted(stored_->key(index))
                                      : SampleKey{stored_->place(index), SampleKey::kAnyVersion});
}

void CachedSource::bypass(std::size_t index) {
  Stripe& stripe = stripe_of(index);
  const std::lock_guard lock(stripe.mutex);
  Status& status = stripe.statuses[index];
  if (status.state != Status::State::claimed) status.state = Status::State::bypassed;
}

std::optional<KeptImage> CachedSource::read(std::size_t index, std::uint64_t batch, Sample& sample,
                                            Claim& claim,
                                            const std::function<void()>& read_source) {
  const Status status = look_or_claim(index, batch, claim);
  if (status.state == Status::State::held) {
    return with_columns(*status.held.head, status.held.image().body, sample);
  }
  if (status.state == Status::State::on_disk) {
    if (const EntryHead* head = cache_.read_from_disk(status.key, sample)) {
      return with_columns(*head, {head->body_bytes, head->body_after()}, sample);
    }
    {
      Stripe& stripe = stripe_of(index);
      const std::lock_guard lock(stripe.mutex);
      Status& lost = stripe.statuses[index];
      if (lost.state == Status::State::on_disk) lost = {};
    }
    look_or_claim(index, batch, claim);
  }

  claim.sample_ = &sample;
  if (claim && stored_ != nullptr) {
    claim.key_ = salted(stored_->key(index));
    if (std::optional<KeptImage> kept = find(claim, sample, sample)) return kept;
  }
  read_source();
  if (!claim || stored_ != nullptr) return {};
  claim.key_ = salted(content_key(sample));
  Sample buffer;
  std::optional<KeptImage> kept = find(claim, sample, buffer);
  if (kept && !buffer.bytes.empty()) {  // it came from disk, into the buffer
    buffer.columns = std::move(sample.columns);
    buffer.companions = std::move(sample.companions);
    buffer.objects = std::move(sample.objects);
    sample = std::move(buffer);
  }
  return kept;
}

std::optional<KeptImage> CachedSource::find(Claim& claim, Sample& sample, Sample& buffer) {
  if (const Held held = cache_.find(claim.key_)) {
    end_claim(claim, Status::State::held, held);
    return with_columns(*held.head, held.image().body, sample);
  }
  const EntryHead* head = cache_.read_from_disk(claim.key_, buffer);
  if (head == nullptr) return {};
  const Bytes body(head->body_after(), head->body_bytes);
  claim.reserve_for({reinterpret_cast<const char*>(head), head->head_bytes()});
  if (const Held room = claim.room_) {
    room.tier->write_body(*room.head, body);
    SampleCache::publish(room);
  }
  end_claim(claim, claim.room_ ? Status::State::held : Status::State::on_disk, claim.room_);
  return with_columns(*head, {body.size(), body.data()}, sample);
}

void Claim::release() {
  if (owner_ != nullptr) owner_->end_claim(*this, CachedSource::Status::State::wanted, room_);
}

bool Claim::has_room_for(std::size_t bytes) const {
  return room_ || owner_->cache_.has_room_for(bytes) || owner_->cache_.disk_wants(bytes);
}

bool Claim::suits_device(std::size_t bytes) const {
  return !needs_host_ && !owner_->cache_.disk_wants(bytes);
}

void Claim::reserve_for(std::string_view head) {
  const bool fits = room_ && room_.head->head_bytes() == head.size() &&
                    room_.head->body_bytes >= head_in(head).body_bytes;
  if (fits) {
    std::memcpy(const_cast<EntryHead*>(room_.head), head.data(), head.size());
  } else {
    room_ = owner_->cache_.reserve(head);
  }
}

void Claim::keep(const KeptImage& image) {
  using State = CachedSource::Status::State;
  const std::string head = write_head(key_, image, *sample_);
  const Bytes body(image.body.host, image.body.size);
  const bool disk_wants = owner_->cache_.disk_wants(body.size());
  reserve_for(head);
  if (room_) {
    room_.tier->write_body(*room_.head, body);
    SampleCache::publish(room_);
  }
  const bool is_on_disk = (disk_wants || !room_) && owner_->cache_.write_to_disk(head, body);
  owner_->end_claim(*this,
                    room_        ? State::held
                    : is_on_disk ? State::on_disk
                                 : State::wanted,
                    room_);
}

std::optional<KeptBody> Claim::reserve(const KeptImage& image) {
  reserve_for(write_head(key_, image, *sample_));
  if (!room_) return {};
  const KeptBody body = room_.image().body;
  return body.crosses_pinned_end ? std::nullopt : std::optional(body);
}

void Claim::finish_on_device(bool is_filled) {
  needs_host_ = !is_filled;
  if (!is_filled) return release();
  SampleCache::publish(room_);
  owner_->end_claim(*this, CachedSource::Status::State::held, room_);
}

}  // namespace pinfeed::detail
