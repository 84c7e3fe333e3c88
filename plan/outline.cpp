#include "plan/outline.h"

#include <algorithm>
#include <cfloat>
#include <stdexcept>
#include <utility>

#include "pinfeed/graph.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

using detail::FullOutline;

void reach_levels(FullOutline& outline, Reach needed) {
  if (outline.normalization) throw std::invalid_argument("it must come before Normalize");
  outline.reach = needed;
  if (needed == Reach::geometry || needed == Reach::host) outline.least_side = 0;
}

void note_kernel(FullOutline& outline, const PixelKernel* kernel) {
  if (std::ranges::count(outline.kernels, kernel) == 0) outline.kernels.push_back(kernel);
}

// Their scale and their number depend on the loader's `color`, so the loader checks those.
void require_numbers(std::string_view name, const std::vector<double>& values) {
  if (values.empty()) throw std::invalid_argument(detail::text(name, " has no values"));
  for (const double value : values) {
    if (std::fabs(value) <= FLT_MAX) continue;
    throw std::invalid_argument(detail::text(name, " must be finite, not ", value));
  }
}

void merge_mixing(detail::Mixing& merged, const detail::Mixing& branch) {
  if (!merged.num_classes) merged.num_classes = branch.num_classes;
  if ((branch.num_classes && branch.num_classes != merged.num_classes) ||
      branch.label_smoothing != merged.label_smoothing) {
    throw std::invalid_argument("its operators differ in num_classes or label_smoothing");
  }
  merged.blends |= branch.blends;
}

/// Makes `merged` hold for the samples that took `branch` too.
void merge(FullOutline& merged, const FullOutline& branch) {
  if (merged.size != branch.size) merged.size.reset();
  if ((merged.channel_count == 1) != (branch.channel_count == 1)) {
    throw std::invalid_argument(
        "only some samples would have one channel; give Grayscale num_output_channels=3");
  }
  if (merged.channel_count != branch.channel_count) merged.channel_count.reset();
  if (!merged.mixing) merged.mixing = branch.mixing;
  if (merged.mixing && branch.mixing) merge_mixing(*merged.mixing, *branch.mixing);
  merged.patches = std::max(merged.patches, branch.patches);
  merged.least_side = std::min(merged.least_side, branch.least_side);
  merged.reshapes = std::max(merged.reshapes, branch.reshapes);
  merged.resized |= branch.resized;
  merged.changes_colors |= branch.changes_colors;
  if (!merged.boxes_needed_by) merged.boxes_needed_by = branch.boxes_needed_by;
  if (!merged.bucket_needed_by) merged.bucket_needed_by = branch.bucket_needed_by;
  for (const PixelKernel* kernel : branch.kernels) note_kernel(merged, kernel);
}

}  // namespace

std::optional<int> Outline::channels() const { return detail::full(*this).channel_count; }

bool Outline::is_normalized() const { return detail::full(*this).normalization.has_value(); }

void Outline::works_on(Reach needed) {
  reach_levels(detail::full(*this), needed);
  detail::full(*this).changes_colors |= needed > Reach::geometry;
}

void Outline::resizes() { resizes(0); }

void Outline::resizes(int least_side) {
  works_on(Reach::geometry);
  detail::require_within("least_side", least_side, 0, Plan::max_side);
  FullOutline& self = detail::full(*this);
  if (std::exchange(self.resized, true)) ++self.reshapes;
  self.least_side = least_side;
}

void Outline::pads() {
  works_on(Reach::geometry);
  ++detail::full(*this).reshapes;
}

// A warp reads other pixels as a filter does, but changes no colours.
void Outline::warps() { reach_levels(detail::full(*this), Reach::image); }

void Outline::grays(int channels) {
  works_on(Reach::pixel);
  detail::require_channels("channels", channels);
  detail::full(*this).channel_count = channels;
}

void Outline::uses(const PixelKernel& kernel) {
  works_on(Reach::image);
  note_kernel(detail::full(*this), &kernel);
}

// A flip joins the geometry before it, or else the effects.
void Outline::flips() {
  Reach& reach = detail::full(*this).reach;
  reach = reach == Reach::pixel || reach == Reach::image ? Reach::image : Reach::geometry;
}

void Outline::erases() {
  FullOutline& self = detail::full(*this);
  self.changes_colors = true;
  self.reach = is_normalized() ? Reach::output : Reach::pixel;
  if (is_normalized()) ++self.patches;
}

void Outline::normalizes(std::vector<double> mean, std::vector<double> std) {
  if (is_normalized()) throw std::invalid_argument("a view can have only one");
  require_numbers("mean", mean);
  require_numbers("std", std);
  for (const double value : std) {
    if (static_cast<float>(value) <= 0) throw std::invalid_argument("std must be above 0");
  }
  if (channels() == 1 && std::max(mean.size(), std.size()) == 3) {
    throw std::invalid_argument("it has 3 values, but Grayscale has left 1 channel");
  }
  detail::full(*this).normalization = {std::move(mean), std::move(std)};
  detail::full(*this).reach = Reach::output;
}

void Outline::mixes(const Mixing& mixing) {
  if (mixing.num_classes) detail::require_within("num_classes", *mixing.num_classes, 1, 1 << 24);
  detail::require_within("label_smoothing", mixing.label_smoothing, 0, 1);
  detail::full(*this).mixing = mixing;
  detail::full(*this).reach = Reach::output;
}

void Outline::chooses_from(const std::vector<std::vector<Operator>>& chains) {
  if (chains.empty()) throw std::invalid_argument("there is nothing to choose from");
  FullOutline& self = detail::full(*this);
  std::vector<FullOutline> branches(chains.size(), self);
  Reach reach = Reach::output;
  std::size_t operators = 0;
  std::size_t mixers = 0;
  for (std::size_t i = 0; i < chains.size(); ++i) {
    for (const Operator& op : chains[i]) {
      op.outline(branches[i]);
      if (branches[i].is_normalized() && !is_normalized()) {
        throw std::invalid_argument("Normalize must apply to every sample, so it cannot be inside");
      }
      reach = std::max(reach, branches[i].reach);
      ++operators;
      if (branches[i].mixing) ++mixers;
    }
  }
  if (mixers != 0 && mixers != operators) {
    throw std::invalid_argument(
        "MixUp and CutMix draw once for a batch, so no other operator can be inside with them");
  }
  self = branches.front();
  for (const FullOutline& branch : branches) merge(self, branch);
  self.reach = reach;
}

void Outline::needs_boxes(std::string_view name) { detail::full(*this).boxes_needed_by = name; }

void Outline::needs_bucket(std::string_view name) { detail::full(*this).bucket_needed_by = name; }

}  // namespace pinfeed
