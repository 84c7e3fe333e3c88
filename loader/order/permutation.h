#pragma once

#include <array>
#include <cstdint>

namespace pinfeed::detail {

/// A keyed permutation of [0, size) that needs no table.
class Permutation {
 public:
  /// An epoch that is longer than its dataset goes through it in several passes.
  Permutation(std::uint64_t size, std::uint64_t seed, std::uint64_t epoch, std::uint64_t pass = 0);
  std::uint64_t operator()(std::uint64_t position) const;

 private:
  std::uint64_t size_;
  int half_bits_;
  std::array<std::uint64_t, 8> round_keys_{};
};

}  // namespace pinfeed::detail
