#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "cache/sample_cache.h"
#include "decoders/encoded_image.h"
#include "pinfeed/source.h"

namespace pinfeed::detail {

class CachedSource;

/// The right to keep one sample, which one row has at a time. If it ends before the sample is kept,
/// the next row to meet the sample gets it.
class Claim final : public ScanKeeper {
 public:
  Claim() = default;
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { release(); }

  explicit operator bool() const { return owner_ != nullptr; }
  void release();

  /// Whether some tier would take an entry of about this size.
  bool has_room_for(std::size_t bytes) const;
  /// Whether it will do for the device to write that entry.
  bool suits_device(std::size_t bytes) const;

  /// Stores the entry, and ends the claim.
  void keep(const KeptImage& image);

  std::optional<KeptBody> reserve(const KeptImage& image) override;
  /// Ends the claim, once the device has filled that room or has flagged the scan.
  void finish_on_device(bool is_filled);

 private:
  friend class CachedSource;

  /// Makes room_ fit this head, if there is room.
  void reserve_for(std::string_view head);

  CachedSource* owner_ = nullptr;
  std::size_t index_ = 0;
  SampleKey key_;
  const Sample* sample_ = nullptr;  // the reader's, until the row is written
  Held room_;
  bool needs_host_ = false;
};

/// One loader's view of its source through the cache. It remembers where each sample is kept, so
/// that it never looks at that sample's file again. Safe on any thread.
class CachedSource {
 public:
  /// With `keeps_depth` it shares no entry with loaders that bring images to 8 bits.
  CachedSource(const Source& source, const Cache& sizes, const DecodeOptions& decoding,
               const Device& device, bool device_decodes, bool keeps_depth);

  SampleCache& cache() { return cache_; }

  /// Waits while an earlier batch is about to keep the sample, or until `stopping` is set. If the
  /// sample is then still wanted, the caller gets the claim to it.
  void wait_or_claim(std::size_t index, std::uint64_t batch, const std::atomic<bool>& stopping,
                     Claim& claim);

  /// Gives the kept image and fills in the sample's columns; or else has `read_source` fill the
  /// sample, and perhaps gives the caller the claim to it.
  std::optional<KeptImage> read(std::size_t index, std::uint64_t batch, Sample& sample,
                                Claim& claim, const std::function<void()>& read_source);

  /// For fetching ahead. False if this loader has kept the sample, or is about to read it for
  /// another row: that is, if the same `asker` was told true, and the read has not ended.
  bool may_read_source(std::size_t index, std::uint64_t asker);
  /// Whether some tier has the sample, perhaps from another run. Unless `in_this_version`, it makes
  /// no request to learn the version, and any will do.
  bool holds(std::size_t index, bool in_this_version) const;

  /// From now on this sample comes from the source.
  void bypass(std::size_t index);

 private:
  friend class Claim;

  /// What this loader knows of one sample.
  struct Status {
    enum class State { wanted, claimed, held, on_disk, bypassed };
    State state = State::wanted;
    /// The device has failed to index it.
    bool needs_host = false;
    std::uint64_t claimed_in_batch = 0;
    SampleKey key{};
    /// Its entry; or, while it is wanted, room that an abandoned batch left unfilled.
    Held held{};
    /// Who is fetching it ahead, or 0.
    std::uint64_t fetched_by = 0;
  };

  /// One stripe of the table of statuses. There are many, so threads seldom wait for a mutex.
  struct alignas(64) Stripe {
    std::mutex mutex;
    std::condition_variable released;
    std::unordered_map<std::size_t, Status> statuses;  // under mutex
  };

  Stripe& stripe_of(std::size_t index) { return stripes_[index % stripes_.size()]; }
  /// Returns the sample's status before the call. If that is `wanted`, the caller now has the
  /// claim.
  Status look_or_claim(std::size_t index, std::uint64_t batch, Claim& claim);
  /// Under its stripe's mutex.
  void claim_if_wanted(Status& status, std::size_t index, std::uint64_t batch, Claim& claim);
  void end_claim(Claim& claim, Status::State state, Held held);
  /// For a claim whose key is known.
  std::optional<KeptImage> find(Claim& claim, Sample& sample, Sample& buffer);
  SampleKey salted(SampleKey key) const;

  const StoredSource* stored_;
  std::uint64_t decoding_;  // a hash of the options that change what a file shows
  SampleCache cache_;
  std::array<Stripe, 64> stripes_;
};

}  // namespace pinfeed::detail
