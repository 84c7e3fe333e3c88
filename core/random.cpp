#include "pinfeed/random.h"

#include "core/arithmetic.h"

namespace pinfeed {
namespace {
constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;
}

Random::Random(std::initializer_list<std::uint64_t> key) {
  for (const std::uint64_t part : key) key_ = detail::mix(detail::mix(key_ + kGoldenGamma) ^ part);
}

std::uint64_t Random::bits() { return detail::mix(key_ + ++counter_ * kGoldenGamma); }

std::uint64_t Random::below(std::uint64_t bound) {
  const std::uint64_t surplus = -bound % bound;  // 2^64 mod bound
  for (;;) {
    const std::uint64_t draw = bits();
    if (draw >= surplus) return draw % bound;
  }
}

int Random::between(int low, int high) {
  const auto count = static_cast<std::uint64_t>(std::int64_t{high} - low + 1);
  return static_cast<int>(low + static_cast<std::int64_t>(below(count)));
}

double Random::uniform(double low, double high) {
  return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53);
}

}  // namespace pinfeed
