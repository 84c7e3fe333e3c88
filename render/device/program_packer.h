#pragma once

#include <span>

#include "plan/view.h"

namespace pinfeed::detail {

/// Writes the end of one plan into a slot, for effects.cl and compose.cl: the longest run of
/// effects that the device can take, and the finish.
class ProgramPacker {
 public:
  ProgramPacker(const FullPlan& plan, const View& view);

  /// No program of this view takes more. Effects that would pass it stay on the host.
  static std::size_t most_bytes(const View& view);

  /// The steps that are not in the program.
  std::span<const Step> steps_before() const { return std::span(plan_.steps).first(first_step_); }
  /// 0 if the view is not staged.
  std::size_t bytes() const;
  void pack(std::span<std::byte> slot, std::size_t offset) const;

 private:
  const FullPlan& plan_;
  const View& view_;
  std::size_t first_step_;
  std::size_t bytes_ = 0;
};

}  // namespace pinfeed::detail
