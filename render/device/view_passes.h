#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <optional>
#include <span>
#include <vector>

#include "plan/view.h"
#include "render/device/resize_pass.h"

namespace pinfeed::detail {

/// What the work lists need to know of a pass that is in the slot.
struct PackedPass {
  std::size_t offset;
  bool resizes;
  std::size_t groups;      ///< work-groups of the kernel resize, or of effects
  std::size_t histograms;  ///< work-groups of count_levels
};

/// One view's passes for one row.
// NOLINTNEXTLINE(bugprone-exception-escape): Boost does not say that its moves are safe
struct PackedView {
  boost::container::small_vector<PackedPass, 5> passes;
  std::size_t work_bytes = 0;
};

/// The steps of one plan as a device runs them. The part of the result that is needed flows
/// backwards through the steps, so each pass makes only the pixels that the next one reads, and a
/// plain crop needs no pass.
class ViewPasses {
 public:
  /// Turns steps into passes, and borrows the steps. They start from RGBX pixels of an upright
  /// image of size `input`, or, if `planes` gives an orientation, from the planes of a stored
  /// image. Returns nothing if only the host can run one of the steps.
  static std::optional<ViewPasses> lower(std::span<const Step> steps, Size input, const View& view,
                                         std::optional<Orientation> planes = {});

  /// The part of the input that it reads. For planes, that is a part of the stored image.
  Rect footprint() const { return footprint_; }
  Room room() const;
  /// The work area that it needs for its histograms, and for the two images that its passes write
  /// in turn.
  std::size_t work_bytes() const { return histogram_bytes_ + image_bytes_[0] + image_bytes_[1]; }
  PackedView pack(std::span<std::byte> slot, std::size_t offset, kernel::DeviceImage input,
                  std::size_t row) const;

 private:
  /// A resize; or an effect and the pointwise steps after it; or, with neither, a copy.
  struct Pass {
    Size input;
    Rect made;
    std::optional<ResizePass> resize{};
    std::optional<Effect> effect{};
    std::span<const Step> pointwise{};
    /// Where its input starts in the image before it, after the crops between the two.
    int crop_x = 0, crop_y = 0;

    std::size_t groups() const;
    std::size_t histograms() const;
    std::size_t effect_bytes() const;
    void pack_effects(SlotWriter& writer, kernel::Pass& packed) const;
  };

  ViewPasses() = default;
  void measure_work();

  std::vector<Pass> passes_;
  Rect footprint_;
  // What the passes take in the work area.
  std::size_t histogram_bytes_ = 0;
  std::array<std::size_t, 2> image_bytes_{};
};

}  // namespace pinfeed::detail
