#include "pinfeed/operators/choice.h"

#include <algorithm>

#include "core/draws.h"
#include "plan/operators/arguments.h"

namespace pinfeed {

void RandomApply::outline(Outline& outline) const {
  detail::require_probability(p);
  if (transforms.empty()) throw std::invalid_argument("transforms is empty");
  std::vector<std::vector<Operator>> chains{transforms};
  if (p < 1) chains.emplace_back();
  outline.chooses_from(chains);
}

void RandomApply::plan(Plan& plan, Random& random) const {
  if (!random.chance(p)) return;
  for (const Operator& op : transforms) op.plan(plan, random);
}

void RandomChoice::outline(Outline& outline) const {
  if (!p.empty() && p.size() != transforms.size()) {
    throw std::invalid_argument(
        detail::text("p has ", p.size(), " weights for ", transforms.size(), " transforms"));
  }
  for (const double weight : p) detail::require_within("a weight in p", weight, 0, 1e18);
  if (!p.empty() && std::ranges::max(p) == 0) throw std::invalid_argument("every weight in p is 0");
  if (transforms.empty()) throw std::invalid_argument("transforms is empty");
  std::vector<std::vector<Operator>> chains;
  chains.reserve(transforms.size());
  for (const Operator& op : transforms) chains.emplace_back(1, op);
  outline.chooses_from(chains);
}

void RandomChoice::plan(Plan& plan, Random& random) const {
  const std::size_t chosen =
      p.empty() ? random.below(transforms.size()) : detail::draw_by_weight(p, random);
  transforms[chosen].plan(plan, random);
}

}  // namespace pinfeed
