#pragma once

#include <span>
#include <vector>

#include "plan/view.h"

namespace pinfeed::detail {

/// All that will happen to one sample, with every random draw made. It is a plain value, drawn from
/// the image's header alone and kept until its batch is delivered.
struct PlannedSample {
  /// The image's size after its EXIF orientation.
  Size image;
  /// A plan for each view.
  std::vector<FullPlan> views;

  /// Replaces what it held, and reuses that memory.
  void draw(std::span<const View> graph, const PlanStart& start, const DrawKey& key) {
    image = start.image;
    views.resize(graph.size());
    for (std::size_t i = 0; i < graph.size(); ++i) graph[i].plan(views[i], start, key);
  }

  bool resizes() const {
    for (const FullPlan& plan : views) {
      for (const Step& step : plan.steps) {
        const auto* resample = std::get_if<Resample>(&step.action);
        if (resample != nullptr && resample->resizes()) return true;
      }
    }
    return false;
  }
};

}  // namespace pinfeed::detail
