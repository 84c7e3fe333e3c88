#pragma once

#include <vector>

#include "pinfeed/plan.h"

namespace pinfeed::detail {

/// The weights of a smooth resize along one axis. The operations and their order are Pillow's, so
/// that each weight rounds as it does in Pillow.
class FilterWeights {
 public:
  FilterWeights(int from, int to, Interpolation interpolation);

  /// Output `i` reads the inputs from first(i) up to end(i).
  int first(int i) const;
  int end(int i) const;
  /// Appends the weight of each input of output `i`. The weights add up to 1.
  void append(int i, std::vector<double>& weights) const;

 private:
  double centre(int i) const { return (i + 0.5) * scale_; }

  int from_;
  double scale_;
  double stretch_;
  double (*curve_)(double);
  double reach_;  // the stretched curve is 0 further from its middle
};

}  // namespace pinfeed::detail
