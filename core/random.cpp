#include "pinfeed/random.h"

#include <cmath>

#include "core/arithmetic.h"
#include "core/draws.h"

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

// Two gamma values (Marsaglia and Tsang), as logarithms: a small alpha makes them underflow.
double Random::beta(double alpha) {
  const auto log_uniform = [&] { return std::log(1 - uniform()); };
  const auto log_gamma = [&] {
    const double d = alpha + 1 - 1.0 / 3;
    for (;;) {
      const double normal = detail::draw_normal(*this);
      const double root = 1 + normal / std::sqrt(9 * d);
      const double v = root * root * root;
      if (v > 0 && log_uniform() < normal * normal / 2 + d - d * v + d * std::log(v)) {
        return std::log(d * v) + log_uniform() / std::max(alpha, 1e-300);
      }
    }
  };
  const double first = log_gamma();
  // Rounded, so that the last bits of a C library's functions do not show.
  return static_cast<float>(1 / (1 + std::exp(log_gamma() - first)));
}

}  // namespace pinfeed
