#include <algorithm>
#include <cmath>

#include "plan/operators/arguments.h"
#include "plan/plan.h"

namespace pinfeed {

double detail::farthest(const Matrix& m, Size result) {
  double most = 0;
  for (const int x : {0, result.width}) {
    for (const int y : {0, result.height}) {
      for (const double at : {x * m[0] + y * m[1] + m[2], x * m[3] + y * m[4] + m[5]}) {
        most = std::isnan(at) ? HUGE_VAL : std::max(most, std::fabs(at));
      }
    }
  }
  return most;
}

void Plan::perspective(const std::array<double, 8>& m, Size size, Interpolation interpolation,
                       Fill fill) {
  detail::FullPlan& self = detail::FullPlan::on_levels(*this);
  detail::check_size(size);
  detail::require_warp_filter(interpolation);
  // Corners that lie on one line give no numbers, or huge ones. The image is then a speck.
  if (!std::ranges::all_of(m, [](double value) { return std::fabs(value) < 1e30; })) {
    return warp(detail::kOnlyFill, size, interpolation, fill);
  }
  self.append(detail::WarpStep{{m[0], m[1], m[2], m[3], m[4], m[5]},
                               size,
                               interpolation,
                               self.pixel_of(fill),
                               true,
                               {m[6], m[7]}});
  self.size_ = size;
  if (self.landmarks)
    self.landmarks->warp({m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], 1}, size);
}

void Plan::warp(const detail::Matrix& m, Size size, Interpolation interpolation, Fill fill) {
  detail::FullPlan& self = detail::FullPlan::on_levels(*this);
  self.append_warp(m, size, interpolation, fill);
  if (self.landmarks) self.landmarks->warp({m[0], m[1], m[2], m[3], m[4], m[5], 0, 0, 1}, size);
}

void detail::FullPlan::append_warp(const Matrix& m, Size result, Interpolation interpolation,
                                   Fill fill) {
  check_size(result);
  require_warp_filter(interpolation);
  if (result == size_ && m == Matrix{1, 0, 0, 0, 1, 0}) return;
  const bool shows_image = farthest(m, result) < kFarthestShown;
  append(WarpStep{shows_image ? m : kOnlyFill, result, interpolation, pixel_of(fill)});
  if (shows_image) map_through(m);
  size_ = result;
}

}  // namespace pinfeed
