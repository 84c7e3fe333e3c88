#include <algorithm>
#include <utility>

#include "pinfeed/operators/geometry.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

Size scaled(const Resize& op, Size from) {
  if (const auto* exact = std::get_if<Size>(&op.size)) return *exact;
  // Both derived sides are truncated, as torchvision's are.
  std::int64_t shorter = std::min(from.height, from.width);
  std::int64_t longer = std::max(from.height, from.width);
  const int* wanted = std::get_if<int>(&op.size);
  if (wanted != nullptr) {
    longer = *wanted * longer / shorter;
    shorter = *wanted;
  }
  if (op.max_size && (wanted == nullptr || longer > *op.max_size)) {
    shorter = *op.max_size * shorter / longer;
    longer = *op.max_size;
  }
  const auto a = static_cast<int>(shorter);
  const auto b = static_cast<int>(std::min<std::int64_t>(longer, INT32_MAX));
  return from.width <= from.height ? Size{b, a} : Size{a, b};
}

}  // namespace

void Resize::outline(Outline& outline) const {
  int least_side = 0;
  const std::optional<Size> before = std::exchange(outline.size, std::nullopt);
  if (max_size) detail::require_within("max_size", *max_size, 1, Plan::max_side);
  if (const auto* exact = std::get_if<Size>(&size)) {
    detail::require_size(*exact);
    if (max_size) throw std::invalid_argument("max_size needs size to be one number, or none");
    outline.size = *exact;
  } else if (const auto* shorter = std::get_if<int>(&size)) {
    detail::require_size(*shorter);
    if (max_size && *max_size <= *shorter) {
      throw std::invalid_argument("max_size must be greater than size");
    }
    if (!max_size) least_side = *shorter;
  } else if (!max_size) {
    throw std::invalid_argument("it needs size or max_size");
  }
  outline.resizes(least_side);
  if (before) detail::require_size(*(outline.size = scaled(*this, *before)));
}

void Resize::plan(Plan& plan, Random& /*random*/) const {
  plan.resize(scaled(*this, plan.size()), interpolation);
}

}  // namespace pinfeed
