#include "pinfeed/operators/erasing.h"

#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

std::optional<Rect> draw_box(Size size, Range scale, Range ratio, Random& random) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = static_cast<double>(size.area()) * random.uniform(scale.low, scale.high);
    const double aspect = std::exp(random.uniform(std::log(ratio.low), std::log(ratio.high)));
    const double rows = std::nearbyint(std::sqrt(area * aspect));
    const double columns = std::nearbyint(std::sqrt(area / aspect));
    if (!(rows < size.height && columns < size.width)) continue;
    const Size box(static_cast<int>(rows), static_cast<int>(columns));
    return Rect{random.between(0, size.width - box.width),
                random.between(0, size.height - box.height), box.width, box.height};
  }
  return {};
}

}  // namespace

void RandomErasing::outline(Outline& outline) const {
  detail::require_probability(p);
  detail::require_range("scale", scale, 0, 1);
  detail::require_range("ratio", ratio);
  if (ratio.low == 0) throw std::invalid_argument("ratio must be above 0");
  if (value.size() > 1 && (value.size() != 3 || outline.channels() == 1)) {
    throw std::invalid_argument("value needs one number, or one for each channel");
  }
  for (const double number : value) {
    constexpr double kPlainlyLevels = 32;
    if (!outline.is_normalized()) {
      detail::require_level("value", number);
    } else if (!(std::fabs(number) <= kPlainlyLevels)) {
      throw std::invalid_argument(detail::text("after Normalize, value is a normalised value, and ",
                                               number, " is not; erase first to give levels"));
    }
  }
  outline.erases();
}

void RandomErasing::plan(Plan& plan, Random& random) const {
  const auto box = random.chance(p) ? draw_box(plan.size(), scale, ratio, random) : std::nullopt;
  if (!box) return;
  if (value.empty()) return plan.erase_with_noise(*box, random);
  plan.erase(*box, {value[0], value[1 % value.size()], value[2 % value.size()]});
}

}  // namespace pinfeed
