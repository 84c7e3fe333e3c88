#pragma once

#include <string_view>

#include "plan/outline.h"

namespace pinfeed::detail {

/// pinfeed.torch's mark on a view whose floats are level / 255, as torchvision's ToTensor makes
/// them. Other views follow its ToDtype, whose level * (1 / 255) can differ in the last bit.
struct DivideLevels {
  static constexpr std::string_view name = "DivideLevels";

  static void outline(Outline& outline) { full(outline).reach = Reach::output; }
  static void plan(Plan& /*plan*/, Random& /*random*/) {}
};

}  // namespace pinfeed::detail
