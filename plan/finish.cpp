// The steps of a Plan that can be part of writing the tensor: normalising, erasing and mixing.
#include <stdexcept>

#include "plan/operators/arguments.h"
#include "plan/plan.h"

namespace pinfeed {
namespace {

/// `rect` may be empty.
detail::kernel::Box box_inside(std::string_view caller, Rect rect, Size image) {
  if (rect.x < 0 || rect.y < 0 || rect.width < 0 || rect.height < 0 ||
      rect.width > image.width - rect.x || rect.height > image.height - rect.y) {
    throw std::invalid_argument(detail::text(caller, ": the rectangle leaves the image"));
  }
  return {rect.x, rect.y, rect.width, rect.height};
}

}  // namespace

void Plan::normalize() { detail::full(*this).finish.normalized = true; }

void Plan::erase(Rect rect, std::array<double, 3> value) {
  constexpr double kMaxValue = 1e30;  // so that it stays finite when it is mixed
  detail::FullPlan& self = detail::full(*this);
  const bool normalized = self.finish.normalized;
  detail::kernel::Patch patch{box_inside("Plan::erase", rect, size()), 0, {}};
  for (std::size_t c = 0; c < value.size(); ++c) {
    detail::require_within("Plan::erase: value", value[c], normalized ? -kMaxValue : 0,
                           normalized ? kMaxValue : 255);
    patch.value[c] = static_cast<float>(value[c]);
  }
  if (normalized) return self.finish.patches.push_back(patch);
  const auto level = [&](int c) { return static_cast<int>(patch.value[c]); };
  const auto fill = static_cast<int>(self.pixel_of({level(0), level(1), level(2)}));
  detail::FullPlan::append_effect(*this, detail::kernel::EFFECT_ERASE,
                                  {rect.x, rect.y, rect.width, rect.height, fill, 0});
}

void Plan::erase_with_noise(Rect rect, Random& random) {
  detail::Finish& finish = detail::full(*this).finish;
  const detail::kernel::Box box = box_inside("Plan::erase_with_noise", rect, size());
  const std::uint32_t key = static_cast<std::uint32_t>(random.bits()) | 1;  // 0 means no noise
  if (finish.normalized) return finish.patches.push_back({box, key, {}});
  detail::FullPlan::append_effect(
      *this, detail::kernel::EFFECT_ERASE,
      {box.x, box.y, box.width, box.height, static_cast<int>(key), channels()});
}

void Plan::mix_up(double share) {
  detail::require_within("Plan::mix_up: share", share, 0, 1);
  detail::Finish& finish = detail::full(*this).finish;
  finish.mix = detail::weights_for(share);
  finish.own_share = share;
}

void Plan::cut_mix(Rect rect) {
  detail::Finish& finish = detail::full(*this).finish;
  finish.mix = {box_inside("Plan::cut_mix", rect, size()), 0, 0};
  finish.own_share =
      1 - static_cast<double>(rect.width) * rect.height / static_cast<double>(size().area());
}

}  // namespace pinfeed
