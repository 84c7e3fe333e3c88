#include <algorithm>
#include <cmath>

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

void Plan::warp(const detail::Matrix& m, Size size, Interpolation interpolation, Fill fill) {
  detail::FullPlan::on_levels(*this).append_warp(m, size, interpolation, fill);
}

void detail::FullPlan::append_warp(const Matrix& m, Size result, Interpolation interpolation,
                                   Fill fill) {
  check_size(result);
  if (result == size_ && m == Matrix{1, 0, 0, 0, 1, 0}) return;
  // Past this the image is a speck in the result, and fixed point would overflow.
  const bool shows_image = farthest(m, result) < 0x1p29;
  const Matrix only_fill{0, 0, -1, 0, 0, -1};
  append(WarpStep{shows_image ? m : only_fill, result, interpolation, pixel_of(fill)});
  if (shows_image) map_through(m);
  size_ = result;
}

}  // namespace pinfeed
