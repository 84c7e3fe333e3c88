#include "render/filter_weights.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace pinfeed::detail {
namespace {

double triangle(double x) { return std::max(1 - std::fabs(x), 0.0); }

/// Keys's cubic convolution with a = -0.5.
double cubic(double x) {
  constexpr double a = -0.5;
  x = std::fabs(x);
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

double sinc(double x) {
  return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
}

double lanczos(double x) { return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0; }

double box(double x) { return x > -0.5 && x <= 0.5 ? 1 : 0; }

/// Pillow has the window's two constants as floats.
double hamming(double x) {
  x = std::fabs(x);
  if (x == 0) return 1;
  return x < 1 ? sinc(x) * (0.54F + 0.46F * std::cos(x * std::numbers::pi)) : 0;
}

struct Curve {
  double (*at)(double);
  double reach;  ///< it is 0 further from the middle
};

Curve curve_of(Interpolation interpolation) {
  switch (interpolation) {
    case Interpolation::bicubic:
      return {cubic, 2};
    case Interpolation::lanczos:
      return {lanczos, 3};
    case Interpolation::box:
      return {box, 0.5};
    case Interpolation::hamming:
      return {hamming, 1};
    default:
      return {triangle, 1};
  }
}

}  // namespace

FilterWeights::FilterWeights(int from, int to, Interpolation interpolation)
    : from_(from),
      scale_(static_cast<double>(from) / to),
      stretch_(std::max(scale_, 1.0)),
      curve_(curve_of(interpolation).at),
      reach_(curve_of(interpolation).reach * stretch_) {}

// NOLINTBEGIN(bugprone-incorrect-roundings)
int FilterWeights::first(int i) const {
  return std::max(static_cast<int>(centre(i) - reach_ + 0.5), 0);
}

int FilterWeights::end(int i) const {
  return std::min(static_cast<int>(centre(i) + reach_ + 0.5), from_);
}
// NOLINTEND(bugprone-incorrect-roundings)

void FilterWeights::append(int i, std::vector<double>& weights) const {
  const std::size_t start = weights.size();
  double sum = 0;
  for (int x = first(i); x < end(i); ++x) {
    sum += weights.emplace_back(curve_((x - centre(i) + 0.5) * (1 / stretch_)));
  }
  for (double& weight : std::span(weights).subspan(start)) weight /= sum;
}

}  // namespace pinfeed::detail
