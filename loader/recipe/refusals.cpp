#include "loader/recipe/refusals.h"

#include <stdexcept>

#include "core/text.h"

namespace pinfeed::detail {
namespace {

void refuse_unsound_targets(const TargetSpec& targets) {
  constexpr int kMostScale = 64;
  if (!targets.boxes && (targets.box_labels || targets.instances || targets.keypoints)) {
    throw std::invalid_argument("the source has box labels, instances or keypoints, but no boxes");
  }
  for (const CompanionSpec& companion : targets.companions) {
    const int most = companion.kind == CompanionSpec::Kind::images ? kMostScale : 1;
    if (companion.scale >= 1 && companion.scale <= most) continue;
    throw std::invalid_argument(text("the scale of '", companion.name, "' must be from 1 to ", most,
                                     ", not ", companion.scale));
  }
}

void refuse_unmet_needs(const Recipe& recipe, const FullOutline& outline) {
  if (outline.boxes_needed_by && !recipe.targets.boxes) {
    throw std::invalid_argument(*outline.boxes_needed_by +
                                " needs a source with boxes, such as Coco or Yolo");
  }
  if (outline.bucket_needed_by && !std::holds_alternative<AspectBuckets>(recipe.options.sampler)) {
    throw std::invalid_argument(*outline.bucket_needed_by + " needs the sampler AspectBuckets");
  }
}

void refuse_colors(const View& view, const GraphData& graph) {
  for (const Link& link : view.chain) {
    const FullOutline& after = graph.nodes[link.node].outline;
    if (!after.changes_colors && !after.mixing && !after.channel_count) continue;
    throw std::invalid_argument(text(link.op.name(), " works on 8-bit colours; under color 'raw' ",
                                     "only geometry and Normalize apply"));
  }
}

void refuse_mixing(const Recipe& recipe) {
  if (recipe.options.unequal != Unequal::raise) {
    throw std::invalid_argument(
        "MixUp and CutMix need images of one size, so unequal must be 'raise'");
  }
  for (const FieldSpec& field : recipe.fields) {
    if (!field.is_target()) continue;
    throw std::invalid_argument(text("MixUp and CutMix cannot mix '", field.name,
                                     "': leave it out of fields, or do without them"));
  }
}

}  // namespace

void refuse_conflicts(const Recipe& recipe, const GraphData& graph) {
  const LoaderOptions& options = recipe.options;
  refuse_unsound_targets(recipe.targets);
  if (options.pad_multiple != 1 && options.unequal != Unequal::pad) {
    throw std::invalid_argument("pad_multiple needs unequal to be 'pad'");
  }
  if (recipe.is_raw() && options.dtype.value_or(DType::float32) != DType::float32) {
    throw std::invalid_argument("color 'raw' gives float32, so leave dtype out");
  }
  for (const View& view : recipe.views) {
    refuse_unmet_needs(recipe, view.outline);
    if (recipe.is_raw()) refuse_colors(view, graph);
  }
  if (recipe.mixed_view) refuse_mixing(recipe);
}

}  // namespace pinfeed::detail
