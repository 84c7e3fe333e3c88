#include "pinfeed/operators/geometry.h"
#include "plan/operators/arguments.h"
#include "plan/operators/padding.h"

namespace pinfeed {

void Pad::outline(Outline& outline) const {
  detail::outline_padding(outline, padding);
  detail::require_padding(padding);
  detail::require_fill(fill);
  if (!outline.size) return;
  const Size input = *outline.size;
  outline.size =
      Size{input.height + padding.top + padding.bottom, input.width + padding.left + padding.right};
  if (std::min(outline.size->height, outline.size->width) < 1) {
    throw std::invalid_argument(
        detail::text("padding leaves nothing of its input, which is ", detail::describe(input)));
  }
}

void Pad::plan(Plan& plan, Random& /*random*/) const { plan.pad(padding, padding_mode, fill); }

}  // namespace pinfeed
