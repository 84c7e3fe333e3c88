#include "pinfeed/operators/mixing.h"

#include <algorithm>

#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

void outline_mixing(Outline& outline, double alpha, const detail::Mixing& mixing) {
  if (!(alpha > 0 && alpha <= 1e9)) {
    throw std::invalid_argument(detail::text("alpha must be above 0 and at most 1e9, not ", alpha));
  }
  if (mixing.num_classes) detail::require_within("num_classes", *mixing.num_classes, 1, 1 << 24);
  detail::require_within("label_smoothing", mixing.label_smoothing, 0, 1);
  detail::full(outline).mixing = mixing;
  detail::full(outline).reach = Reach::output;
}

}  // namespace

void MixUp::outline(Outline& outline) const {
  outline_mixing(outline, alpha, {num_classes, label_smoothing, true});
}

void MixUp::plan(Plan& plan, Random& random) const {
  detail::Finish& finish = detail::full(plan).finish;
  finish.own_share = random.beta(alpha);
  finish.mix = detail::weights_for(finish.own_share);
}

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
  detail::Finish& finish = detail::full(plan).finish;
  finish.mix.box = {x, y, width, height};
  finish.own_share =
      1 - static_cast<double>(width) * height / static_cast<double>(plan.size().area());
}

}  // namespace pinfeed
