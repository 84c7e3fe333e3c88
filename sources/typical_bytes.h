#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/arithmetic.h"

namespace pinfeed::detail {

/// Up to 64 indices, spread over all the samples.
inline std::vector<std::size_t> some_indices(std::size_t samples) {
  std::vector<std::size_t> indices(std::min<std::size_t>(samples, 64));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    // Even steps would meet the same few files again in a dataset that repeats itself.
    indices[i] = i * samples / indices.size() + mix(i) % (samples / indices.size());
  }
  return indices;
}

/// Answers Source::typical_bytes from a few samples. `bytes_of(index)` gives nothing for a bad one,
/// which is reported when it is read.
template <class BytesOf>
std::optional<std::size_t> mean_of_some(std::size_t samples, const BytesOf& bytes_of) {
  std::size_t total = 0;
  std::size_t found = 0;
  for (const std::size_t index : some_indices(samples)) {
    const std::optional<std::size_t> bytes = bytes_of(index);
    total += bytes.value_or(0);
    found += bytes ? 1 : 0;
  }
  return found > 0 ? std::optional(total / found) : std::nullopt;
}

}  // namespace pinfeed::detail
