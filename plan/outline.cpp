#include "plan/outline.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace pinfeed {

void Outline::works_on(Reach needed) {
  detail::FullOutline& self = detail::full(*this);
  if (self.normalization) throw std::invalid_argument("it must come before Normalize");
  self.reach = needed;
  self.changes_colors |= needed > Reach::geometry;
  if (needed == Reach::geometry || needed == Reach::host) self.least_side = 0;
}

void Outline::resizes() {
  works_on(Reach::geometry);
  detail::FullOutline& self = detail::full(*this);
  if (std::exchange(self.resized, true)) ++self.reshapes;
}

void Outline::uses(const PixelKernel& kernel) {
  works_on(Reach::image);
  std::vector<const PixelKernel*>& kernels = detail::full(*this).kernels;
  if (std::ranges::count(kernels, &kernel) == 0) kernels.push_back(&kernel);
}

}  // namespace pinfeed
