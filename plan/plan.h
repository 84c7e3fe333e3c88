#pragma once

#include <array>
#include <vector>

#include "plan/landmarks.h"
#include "plan/steps.h"

namespace pinfeed::detail {

/// Every Plan is one of these. The rest of it is for the code that carries it out.
class FullPlan final : public Plan {
 public:
  /// Starts again, for an upright image of this size.
  void reset(Size image, int channel_count = 3);

  std::vector<Step> steps;
  Finish finish;
  /// Nothing unless a field or an operator needs boxes, keypoints or the matrix.
  std::optional<Landmarks> landmarks;
  std::optional<Size> bucket_size;

 private:
  friend class pinfeed::Plan;
  /// The plan, for a step that cannot follow Normalize or mixing.
  static FullPlan& on_levels(Plan& plan);
  void append(decltype(Step::action) action) { steps.push_back({std::move(action), size_}); }
  /// `kind` and `arguments` are as effect_kinds.h has them.
  static void append_effect(Plan& plan, int kind, std::vector<int> arguments = {}) {
    on_levels(plan).append(Effect{kind, std::move(arguments)});
  }
  /// For a gray image, the fill's gray.
  Pixel pixel_of(Fill fill) const;
  /// The step that the next crop or flip merges into.
  Resample& open_resample();
  Resample& append_identity();
  void append_warp(const Matrix& m, Size result, Interpolation interpolation, Fill fill);
  void flip(bool horizontally);
  void map_through(const Matrix& m);
  /// For a step that has just given the plan its size, and takes (x, y) to (a x + b, c y + d).
  void move_landmarks(double a, double b, double c, double d) {
    if (landmarks) landmarks->move({a, 0, b, 0, c, d, 0, 0, 1}, size_);
  }

  Size size_;
  int channels_ = 3;
  Matrix to_image_{};  // from the view's coordinates
};

inline FullPlan& full(Plan& plan) { return static_cast<FullPlan&>(plan); }
inline const FullPlan& full(const Plan& plan) { return static_cast<const FullPlan&>(plan); }

}  // namespace pinfeed::detail
