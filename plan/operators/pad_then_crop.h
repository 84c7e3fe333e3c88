// An operator that only pinfeed.torch uses, to follow torchvision's first API.
#pragma once

#include <string_view>

#include "pinfeed/operators/geometry.h"

namespace pinfeed::detail {

/// Pads, and only then pads further if the crop needs it. RandomCrop adds the two up first, which
/// shows with reflections and with negative padding. Their draws are the same.
struct PadThenCrop {
  static constexpr std::string_view name = "PadThenCrop";
  Size size;
  Padding padding;
  Fill fill;
  PaddingMode padding_mode;

  RandomCrop crop() const { return {size, 0, true, fill, padding_mode}; }
  void outline(Outline& outline) const {
    Pad{padding, fill, padding_mode}.outline(outline);
    crop().outline(outline);
  }
  void plan(Plan& plan, Random& random) const {
    plan.pad(padding, padding_mode, fill);
    crop().plan(plan, random);
  }
};

}  // namespace pinfeed::detail
