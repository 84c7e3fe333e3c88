#include "pinfeed/operators/normalize.h"

#include <cfloat>

#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

// Their scale and their number depend on the loader's `color`, so it checks those.
void require_numbers(std::string_view name, const std::vector<double>& values) {
  if (values.empty()) throw std::invalid_argument(detail::text(name, " has no values"));
  for (const double value : values) {
    if (std::fabs(value) <= FLT_MAX) continue;
    throw std::invalid_argument(detail::text(name, " must be finite, not ", value));
  }
}

}  // namespace

void Normalize::outline(Outline& given) const {
  detail::FullOutline& outline = detail::full(given);
  if (outline.normalization) throw std::invalid_argument("a view can have only one");
  require_numbers("mean", mean);
  require_numbers("std", std);
  for (const double value : std) {
    if (static_cast<float>(value) <= 0) throw std::invalid_argument("std must be above 0");
  }
  if (outline.channels == 1 && std::max(mean.size(), std.size()) == 3) {
    throw std::invalid_argument("it has 3 values, but Grayscale has left 1 channel");
  }
  outline.normalization = {mean, std};
  outline.reach = Reach::output;
}

void Normalize::plan(Plan& plan, Random& /*random*/) const {
  detail::full(plan).finish.normalized = true;
}

}  // namespace pinfeed
