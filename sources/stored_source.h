#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "pinfeed/source.h"
#include "storage/fetching/fetch.h"

namespace pinfeed::detail {

/// Identifies a sample and all that reading it gives, for the caches. It is the same in every
/// process.
struct SampleKey {
  std::uint64_t place = 0;    ///< where the sample lies
  std::uint64_t version = 0;  ///< changes when its file or its columns do

  /// For a search that any version of the sample satisfies.
  static constexpr std::uint64_t kAnyVersion = UINT64_MAX;

  bool operator==(const SampleKey&) const = default;
  bool finds(const SampleKey& stored) const {
    return place == stored.place && (version == stored.version || version == kAnyVersion);
  }
};

/// The size of a source whose samples are not known beforehand.
constexpr std::size_t kUnknownSize = std::size_t{1} << 63;

/// What a built-in source adds to Source, if its samples lie in storage. The sample cache knows
/// such samples without reading them, and they can be read straight into a ring slot.
class StoredSource {
 public:
  /// `source` as a StoredSource. Null if it is none, or is a Subset or Concat of one that is none.
  static const StoredSource* of(const Source& source) {
    const auto* stored = dynamic_cast<const StoredSource*>(&source);
    return stored != nullptr && !stored->location().empty() ? stored : nullptr;
  }

  /// As `of`, but also for a Subset or Concat of which only some samples lie in storage. That has
  /// no keys, but `locate` works.
  static const StoredSource* of_any_part(const Source& source) {
    return dynamic_cast<const StoredSource*>(&source);
  }

  /// Where the dataset lies. It stays the same when samples are added or changed.
  virtual std::string location() const = 0;

  /// Called from many threads, before the sample is read.
  virtual SampleKey key(std::size_t index) const = 0;
  /// The key's place. Unlike the key, it never takes a request to a server.
  virtual std::uint64_t place(std::size_t index) const { return key(index).place; }

  /// Adds what `read` will ask of storage for this sample, so that a loader can fetch it ahead. It
  /// must not wait for storage itself.
  virtual void locate(std::size_t /*index*/, Wanted& /*wanted*/) const {}
  /// Whether samples are slow unless they are fetched ahead, as remote ones are. Otherwise a loader
  /// fetches ahead only once reads prove slow.
  virtual bool needs_fetching_ahead() const { return false; }
  /// If reading in a fully random order is slow, a warning that says why and names the remedy.
  virtual std::string random_read_advice() const { return {}; }

 protected:
  ~StoredSource() = default;
};

}  // namespace pinfeed::detail
