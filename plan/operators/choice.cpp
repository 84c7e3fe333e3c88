#include "pinfeed/operators/choice.h"

#include <algorithm>

#include "core/draws.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

using detail::FullOutline;

/// Makes `merged` hold for the samples that took `branch` too.
void merge(FullOutline& merged, const FullOutline& branch) {
  if (merged.size != branch.size) merged.size.reset();
  if ((merged.channels == 1) != (branch.channels == 1)) {
    throw std::invalid_argument(
        "only some samples would have one channel; give Grayscale num_output_channels=3");
  }
  if (merged.channels != branch.channels) merged.channels.reset();
  if (merged.mixing && branch.mixing) {
    detail::Mixing& mixing = *merged.mixing;
    if (!mixing.num_classes) mixing.num_classes = branch.mixing->num_classes;
    if ((branch.mixing->num_classes && branch.mixing->num_classes != mixing.num_classes) ||
        branch.mixing->label_smoothing != mixing.label_smoothing) {
      throw std::invalid_argument("its operators differ in num_classes or label_smoothing");
    }
    mixing.blends |= branch.mixing->blends;
  }
  merged.patches = std::max(merged.patches, branch.patches);
  merged.least_side = std::min(merged.least_side, branch.least_side);
  merged.reshapes = std::max(merged.reshapes, branch.reshapes);
  merged.resized |= branch.resized;
  merged.changes_colors |= branch.changes_colors;
  merged.needs_boxes |= branch.needs_boxes;
  merged.needs_bucket |= branch.needs_bucket;
  merged.reach = std::max(merged.reach, branch.reach);
  for (const PixelKernel* kernel : branch.kernels) {
    if (std::ranges::count(merged.kernels, kernel) == 0) merged.kernels.push_back(kernel);
  }
}

/// Outlines one of `count` operators that only some samples get, and counts those that mix.
void outline_optional(const Operator& op, FullOutline& outline, std::size_t& mixers) {
  const bool normalized = outline.normalization.has_value();
  op.outline(outline);
  if (outline.normalization && !normalized) {
    throw std::invalid_argument("Normalize must apply to every sample, so it cannot be inside");
  }
  if (outline.mixing) ++mixers;
}

void require_one_kind(const std::vector<Operator>& transforms, std::size_t mixers) {
  if (transforms.empty()) throw std::invalid_argument("transforms is empty");
  if (mixers != 0 && mixers != transforms.size()) {
    throw std::invalid_argument(
        "MixUp and CutMix draw once for a batch, so no other operator can be inside with them");
  }
}

}  // namespace

void RandomApply::outline(Outline& given) const {
  FullOutline& outline = detail::full(given);
  detail::require_probability(p);
  FullOutline applied = outline;
  Reach reach = Reach::output;
  std::size_t mixers = 0;
  for (const Operator& op : transforms) {
    outline_optional(op, applied, mixers);
    reach = std::max(reach, applied.reach);
  }
  require_one_kind(transforms, mixers);
  if (p < 1) merge(applied, outline);
  outline = std::move(applied);
  outline.reach = reach;
}

void RandomApply::plan(Plan& plan, Random& random) const {
  if (!random.chance(p)) return;
  for (const Operator& op : transforms) op.plan(plan, random);
}

void RandomChoice::outline(Outline& given) const {
  FullOutline& outline = detail::full(given);
  if (!p.empty() && p.size() != transforms.size()) {
    throw std::invalid_argument(
        detail::text("p has ", p.size(), " weights for ", transforms.size(), " transforms"));
  }
  for (const double weight : p) detail::require_within("a weight in p", weight, 0, 1e18);
  if (!p.empty() && std::ranges::max(p) == 0) throw std::invalid_argument("every weight in p is 0");
  std::vector<FullOutline> branches(transforms.size(), outline);
  std::size_t mixers = 0;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    outline_optional(transforms[i], branches[i], mixers);
  }
  require_one_kind(transforms, mixers);
  outline = branches.front();
  for (const FullOutline& branch : branches) merge(outline, branch);
}

void RandomChoice::plan(Plan& plan, Random& random) const {
  const std::size_t chosen =
      p.empty() ? random.below(transforms.size()) : detail::draw_by_weight(p, random);
  transforms[chosen].plan(plan, random);
}

}  // namespace pinfeed
