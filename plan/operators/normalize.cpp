#include "pinfeed/operators/normalize.h"

#include "plan/operators/arguments.h"

namespace pinfeed {
namespace {

void require_unit_scale(std::string_view name, const std::vector<double>& values) {
  if (values.size() != 1 && values.size() != 3) {
    throw std::invalid_argument(detail::text(name, " needs 1 or 3 values, not ", values.size()));
  }
  constexpr double kPlainlyLevels = 4;
  for (const double value : values) {
    if (!(std::fabs(value) <= kPlainlyLevels)) {
      throw std::invalid_argument(detail::text(name, " is on the 0-1 scale, and ", value,
                                               " is not; divide 0-255 values by 255"));
    }
  }
}

}  // namespace

void Normalize::outline(Outline& given) const {
  detail::FullOutline& outline = detail::full(given);
  if (outline.normalization) throw std::invalid_argument("a view can have only one");
  require_unit_scale("mean", mean);
  require_unit_scale("std", std);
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
