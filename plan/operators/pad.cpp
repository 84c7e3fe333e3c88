#include "plan/operators/arguments.h"

namespace pinfeed {

void Pad::outline(Outline& outline) const {
  detail::outline_padding(outline, padding);
  detail::require_padding(padding);
  detail::require_fill(fill);
  if (!outline.size) return;
  const Size input = *outline.size;
  outline.size = detail::padded(input, padding);
  if (std::min(outline.size->height, outline.size->width) < 1) {
    throw std::invalid_argument(
        detail::text("padding leaves nothing of its input, which is ", detail::describe(input)));
  }
}

void Pad::plan(Plan& plan, Random& /*random*/) const { plan.pad(padding, padding_mode, fill); }

}  // namespace pinfeed
