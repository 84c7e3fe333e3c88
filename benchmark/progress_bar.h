#pragma once

#include <chrono>
#include <string>

namespace pinfeed::bench {

/// One line on standard error, if that is a terminal. It erases itself at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `share` runs from 0 to 1. It draws at most ten times a second.
  void show(double share, const std::string& label);

 private:
  bool visible_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace pinfeed::bench
