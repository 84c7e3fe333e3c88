#pragma once

#include <span>
#include <vector>

#include "plan/view.h"

namespace pinfeed::detail {

/// All that will happen to one sample, with every random draw made. It is a plain value, drawn from
/// the image's header alone and kept until its batch is delivered.
struct PlannedSample {
  /// Of the image when upright.
  Size image;
  /// For each view.
  std::vector<FullPlan> views;

  static PlannedSample draw(std::span<const View> views, Size image, int channels,
                            const DrawKey& key) {
    PlannedSample planned{image, std::vector<FullPlan>(views.size())};
    for (std::size_t i = 0; i < views.size(); ++i) {
      views[i].plan(planned.views[i], image, channels, key);
    }
    return planned;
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
