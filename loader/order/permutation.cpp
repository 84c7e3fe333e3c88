#include "loader/order/permutation.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/arithmetic.h"
#include "pinfeed/random.h"

namespace pinfeed::detail {

// Halves of fewer than four bits mix too little to make the orders of a tiny dataset equally
// likely.
Permutation::Permutation(std::uint64_t size, std::uint64_t seed, std::uint64_t epoch,
                         std::uint64_t pass)
    : size_(size), half_bits_(std::max(4, static_cast<int>(std::bit_width(size) + 1) / 2)) {
  Random random = pass == 0 ? Random{seed, epoch} : Random{seed, epoch, pass};
  for (std::uint64_t& key : round_keys_) key = random.bits();
}

// A Feistel network permutes a power of four. Applying it until the value is in range again (cycle
// walking) leaves a permutation of [0, size).
std::uint64_t Permutation::operator()(std::uint64_t position) const {
  const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
  do {
    std::uint64_t left = position >> half_bits_;
    std::uint64_t right = position & mask;
    for (const std::uint64_t key : round_keys_) {
      left = std::exchange(right, left ^ (mix(key + right) & mask));
    }
    position = left << half_bits_ | right;
  } while (position >= size_);
  return position;
}

}  // namespace pinfeed::detail
