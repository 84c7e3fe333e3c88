#include <algorithm>

#include "pinfeed/error.h"
#include "pinfeed/operators/geometry.h"
#include "plan/operators/arguments.h"
#include "plan/operators/padding.h"

namespace pinfeed {

void RandomCrop::outline(Outline& outline) const {
  detail::outline_padding(outline, padding);
  detail::require_size(size);
  detail::require_padding(padding);
  detail::require_fill(fill);
  if (outline.size && !pad_if_needed &&
      (outline.size->width + padding.left + padding.right < size.width ||
       outline.size->height + padding.top + padding.bottom < size.height)) {
    throw std::invalid_argument(
        detail::text("size is larger than its input, which is ", detail::describe(*outline.size)));
  }
  outline.size = size;
}

void RandomCrop::plan(Plan& plan, Random& random) const {
  const auto [left, top, right, bottom] = padding;
  const int lack_x = std::max(size.width - (plan.size().width + left + right), 0);
  const int lack_y = std::max(size.height - (plan.size().height + top + bottom), 0);
  if (!pad_if_needed && lack_x + lack_y > 0) {
    throw SampleError(detail::text("the image is ", detail::describe(plan.size()),
                                   ", too small for a RandomCrop ", detail::describe(size),
                                   "; resize it first, or set pad_if_needed"));
  }
  // What is lacking goes on both sides, so that the image's place in the crop is still random.
  plan.pad({left + lack_x, top + lack_y, right + lack_x, bottom + lack_y}, padding_mode, fill);
  const int y = random.between(0, plan.size().height - size.height);
  const int x = random.between(0, plan.size().width - size.width);
  plan.crop({x, y, size.width, size.height});
}

}  // namespace pinfeed
