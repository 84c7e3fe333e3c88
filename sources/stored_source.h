#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "pinfeed/source.h"

namespace pinfeed::detail {

/// Names all that reading a sample gives. It is the same in every process.
struct SampleKey {
  std::uint64_t place = 0;    ///< where the sample lies
  std::uint64_t version = 0;  ///< changes when its file or its columns do

  bool operator==(const SampleKey&) const = default;
};

/// The size of a source whose samples are not known beforehand.
constexpr std::size_t kUnknownSize = std::size_t{1} << 63;

/// What a built-in source adds to Source, if its samples lie in storage. The sample cache knows
/// such samples without reading them, and they can be read straight into a ring slot.
class StoredSource {
 public:
  /// Null for any other source, and for a subset or a union that includes one.
  static const StoredSource* of(const Source& source) {
    const auto* stored = dynamic_cast<const StoredSource*>(&source);
    return stored != nullptr && !stored->location().empty() ? stored : nullptr;
  }

  /// Where the dataset lies. It stays the same when samples are added or changed.
  virtual std::string location() const = 0;

  /// Called from many threads, before the sample is read.
  virtual SampleKey key(std::size_t index) const = 0;

 protected:
  ~StoredSource() = default;
};

}  // namespace pinfeed::detail
