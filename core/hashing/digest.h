#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/arithmetic.h"

namespace pinfeed::detail {

/// A hash of a sequence of numbers and texts. Checkpoints hold its values, so they must not change.
class Digest {
 public:
  Digest& add(std::uint64_t number) {
    state_ = mix(state_ + 0x9e3779b97f4a7c15) ^ number;
    return *this;
  }

  Digest& add(std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
      add(word);
    }
    return add(bytes.size());
  }

  std::uint64_t value() const { return mix(state_); }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace pinfeed::detail
