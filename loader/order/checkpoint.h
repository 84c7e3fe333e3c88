#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/recipe/recipe.h"

namespace pinfeed::detail {

/// What a checkpoint knows its dataset and its sampler by.
struct Fingerprint {
  /// It reads a few samples, so it may be slow.
  static Fingerprint of(const Recipe& recipe);

  std::uint64_t samples = 0;
  std::string digest;
  /// A hash of each of a few samples and its label. Empty for one that is bad, or that reads
  /// differently each time.
  std::vector<std::string> probes;
  std::string sampler;
  /// False if failing storage left a probe empty.
  bool is_whole = true;
  const Buckets* buckets = nullptr;  ///< the recipe's
};

/// A place in a run. docs/reference/formats.md gives the format.
struct Checkpoint {
  std::uint64_t seed = 0;
  Cursor next;

  std::string to_json(const Fingerprint& fingerprint) const;
  /// Throws std::invalid_argument if it is no checkpoint, or one with another fingerprint.
  static Checkpoint from_json(std::string_view json, const Fingerprint& expected);
};

}  // namespace pinfeed::detail
