#pragma once

#include <cstddef>
#include <optional>

#include "cache/entry.h"

namespace pinfeed::detail {

/// Memory that holds entries until the loader ends. Safe on any thread.
class Tier {
 public:
  virtual ~Tier() = default;

  virtual std::size_t used_bytes() const = 0;
  /// At most.
  virtual std::size_t free_bytes() const = 0;

  /// Null if it has none.
  virtual const EntryHead* find(SampleKey key) const = 0;
  /// Of an entry that it found, or a head that was written into a reservation.
  virtual KeptBody body_of(const EntryHead& head) = 0;

  /// Room for an entry, with `head` in it. Null if there is none.
  virtual EntryHead* reserve(std::string_view head) = 0;
  /// The host's way to fill that room.
  virtual void write_body(const EntryHead& head, Bytes body) = 0;
  /// Lets it be found.
  virtual void publish(EntryHead& head) = 0;
};

}  // namespace pinfeed::detail
