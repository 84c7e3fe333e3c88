#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "core/arithmetic.h"

namespace pinfeed::detail {

/// Answers Source::typical_bytes from a few samples. `bytes_of(index)` gives nothing for a bad one,
/// which is reported when it is read.
template <class BytesOf>
std::optional<std::size_t> mean_of_some(std::size_t samples, const BytesOf& bytes_of) {
  const std::size_t probes = std::min<std::size_t>(samples, 64);
  std::size_t total = 0;
  std::size_t found = 0;
  for (std::size_t i = 0; i < probes; ++i) {
    // Even steps would meet the same few files again in a dataset that repeats itself.
    const std::optional<std::size_t> bytes =
        bytes_of(i * samples / probes + mix(i) % (samples / probes));
    total += bytes.value_or(0);
    found += bytes ? 1 : 0;
  }
  return found > 0 ? std::optional(total / found) : std::nullopt;
}

}  // namespace pinfeed::detail
