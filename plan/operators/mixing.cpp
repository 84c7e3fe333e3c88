#include "pinfeed/operators/mixing.h"

#include <algorithm>

#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

void outline_mixing(Outline& outline, double alpha, const Outline::Mixing& mixing) {
  if (!(alpha > 0 && alpha <= 1e9)) {
    throw std::invalid_argument(detail::text("alpha must be above 0 and at most 1e9, not ", alpha));
  }
  outline.mixes(mixing);
}

}  // namespace

void MixUp::outline(Outline& outline) const {
  outline_mixing(outline, alpha, {num_classes, label_smoothing, true});
}

void MixUp::plan(Plan& plan, Random& random) const { plan.mix_up(random.beta(alpha)); }

void CutMix::outline(Outline& outline) const {
  outline_mixing(outline, alpha, {num_classes, label_smoothing, false});
}

void CutMix::plan(Plan& plan, Random& random) const {
  const double half_side = 0.5 * std::sqrt(1 - random.beta(alpha));
  const auto span = [&](int length) {
    const int middle = random.between(0, length - 1);
    const int half = static_cast<int>(half_side * length);
    const int first = std::max(middle - half, 0);
    return std::pair(first, std::min(middle + half, length) - first);
  };
  const auto [x, width] = span(plan.size().width);
  const auto [y, height] = span(plan.size().height);
  plan.cut_mix({x, y, width, height});
}

}  // namespace pinfeed
