#pragma once

#include <string_view>

#include "pinfeed/plan.h"
#include "pinfeed/random.h"

namespace pinfeed {

/// Calls `function` on the host, on many threads at once. What comes before it runs there too.
struct Lambda {
  static constexpr std::string_view name = "Lambda";
  HostFunction function;

  void outline(Outline& outline) const;
  void plan(Plan& plan, Random& random) const;
};

}  // namespace pinfeed
