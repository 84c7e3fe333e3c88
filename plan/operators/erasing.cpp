#include "pinfeed/operators/erasing.h"

#include "core/arithmetic.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

std::optional<detail::kernel::Box> draw_box(Size size, Range scale, Range ratio, Random& random) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = static_cast<double>(size.area()) * random.uniform(scale.low, scale.high);
    const double aspect = std::exp(random.uniform(std::log(ratio.low), std::log(ratio.high)));
    const double rows = std::nearbyint(std::sqrt(area * aspect));
    const double columns = std::nearbyint(std::sqrt(area / aspect));
    if (!(rows < size.height && columns < size.width)) continue;
    const Size box(static_cast<int>(rows), static_cast<int>(columns));
    return detail::kernel::Box{random.between(0, size.width - box.width),
                               random.between(0, size.height - box.height), box.width, box.height};
  }
  return {};
}

}  // namespace

void RandomErasing::outline(Outline& given) const {
  detail::FullOutline& outline = detail::full(given);
  detail::require_probability(p);
  detail::require_range("scale", scale, 0, 1);
  detail::require_range("ratio", ratio);
  if (ratio.low == 0) throw std::invalid_argument("ratio must be above 0");
  if (value.size() > 1 && (value.size() != 3 || outline.channels == 1)) {
    throw std::invalid_argument("value needs one number, or one for each channel");
  }
  for (const double number : value) {
    constexpr double kPlainlyLevels = 32;
    if (!outline.normalization) {
      detail::require_level("value", number);
    } else if (!(std::fabs(number) <= kPlainlyLevels)) {
      throw std::invalid_argument(detail::text("after Normalize, value is a normalised value, and ",
                                               number, " is not; erase first to give levels"));
    }
  }
  outline.changes_colors = true;
  outline.reach = outline.normalization ? Reach::output : Reach::pixel;
  if (outline.normalization) ++outline.patches;
}

void RandomErasing::plan(Plan& plan, Random& random) const {
  const auto box = random.chance(p) ? draw_box(plan.size(), scale, ratio, random) : std::nullopt;
  if (!box) return;
  detail::kernel::Patch patch{*box, 0, {}};
  if (value.empty()) patch.noise = static_cast<std::uint32_t>(random.bits()) | 1;
  for (std::size_t c = 0; c < 3 && !value.empty(); ++c) {
    patch.value[c] = static_cast<float>(value[c % value.size()]);
  }
  if (detail::full(plan).finish.normalized) {
    detail::full(plan).finish.patches.push_back(patch);
    return;
  }
  const auto level = [&](int c) { return static_cast<int>(patch.value[c]); };
  const Pixel fill =
      value.empty() ? patch.noise : detail::full(plan).pixel_of({level(0), level(1), level(2)});
  detail::full(plan).append(
      detail::Effect{detail::kernel::EFFECT_ERASE,
                     {box->x, box->y, box->width, box->height, static_cast<int>(fill),
                      value.empty() ? plan.channels() : 0}});
}

}  // namespace pinfeed
