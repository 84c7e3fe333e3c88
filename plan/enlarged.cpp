#include "plan/enlarged.h"

#include <utility>

namespace pinfeed::detail {

EnlargedPlan::EnlargedPlan(std::vector<Step> own_steps, Finish own_finish, int scale)
    : steps(std::move(own_steps)), finish(std::move(own_finish)) {
  const auto grow = [scale](auto&... lengths) { ((lengths *= scale), ...); };
  for (Step& step : steps) {
    grow(step.input.height, step.input.width);
    if (auto* resample = std::get_if<Resample>(&step.action)) {
      for (Axis* axis : {&resample->x, &resample->y}) {
        grow(axis->offset, axis->extent, axis->scaled, axis->first, axis->count);
      }
    } else if (auto* pad = std::get_if<PadStep>(&step.action)) {
      grow(pad->padding.left, pad->padding.top, pad->padding.right, pad->padding.bottom);
    } else if (auto* warp = std::get_if<WarpStep>(&step.action)) {
      grow(warp->matrix[2], warp->matrix[5], warp->result.height, warp->result.width);
      for (double& tilt : warp->tilt) tilt /= scale;
      if (!warp->is_perspective && farthest(warp->matrix, warp->result) >= kFarthestShown) {
        warp->matrix = kOnlyFill;
      }
    } else if (auto* effect = std::get_if<Effect>(&step.action);
               effect != nullptr && effect->kind == kernel::EFFECT_ERASE) {
      grow(effect->arguments[0], effect->arguments[1], effect->arguments[2], effect->arguments[3]);
    }
    check_size(step.output());
  }
  for (kernel::Patch& patch : finish.patches) {
    grow(patch.box.x, patch.box.y, patch.box.width, patch.box.height);
  }
}

}  // namespace pinfeed::detail
