#pragma once

#include <cstdint>
#include <initializer_list>

namespace pinfeed {

/// A counter-based generator: its n-th draw is a pure function of the key and n. It has its own
/// distributions, because those of <random> differ between standard libraries.
class Random {
 public:
  /// The parts are hashed in order, so (1, 0) and (0, 1) are unrelated.
  explicit Random(std::initializer_list<std::uint64_t> key);

  std::uint64_t bits();
  /// Uniform in [0, bound), without bias. `bound` is positive.
  std::uint64_t below(std::uint64_t bound);
  /// Uniform in [low, high], both included.
  int between(int low, int high);
  /// Uniform in [low, high).
  double uniform(double low = 0, double high = 1);
  /// Beta(alpha, alpha), for a positive `alpha`.
  double beta(double alpha);
  bool chance(double probability) { return uniform() < probability; }

 private:
  std::uint64_t key_ = 0;
  std::uint64_t counter_ = 0;
};

}  // namespace pinfeed
