#include "render/effects/footprint.h"

#include <algorithm>
#include <climits>

#include "render/effects/shared.h"

namespace pinfeed::detail {
namespace {

/// The coordinates that are read along one axis.
class Extent {
 public:
  explicit Extent(int length) : length_(length) {}

  /// A coordinate outside the image counts as the nearest one inside.
  void add(std::int64_t at) {
    const auto inside = static_cast<int>(std::clamp<std::int64_t>(at, 0, length_ - 1));
    first_ = std::min(first_, inside);
    last_ = std::max(last_, inside);
  }
  void add_around(std::int64_t from, int count, int margin) {
    add(from - margin);
    add(from + count - 1 + margin);
  }
  /// `source(i)` is the coordinate that output i shows, or -1 for the fill.
  template <class Source>
  void add_each(int from, int count, const Source& source) {
    for (int i = from; i < from + count; ++i) {
      if (const int at = source(i); at >= 0) add(at);
    }
  }

  int first() const { return std::min(first_, last_); }
  int count() const { return last_ - first() + 1; }

 private:
  int length_;
  int first_ = INT_MAX;
  int last_ = 0;
};

}  // namespace

Rect footprint(const Effect& effect, Size input, Rect made) {
  const int* arguments = effect.arguments.data();
  Extent x(input.width);
  Extent y(input.height);
  const auto add_neighbours = [&](int across, int down) {
    x.add_around(made.x, made.width, across);
    y.add_around(made.y, made.height, down);
  };
  if (kernel::is_pointwise(effect.kind)) return made;
  switch (effect.kind) {
    case kernel::EFFECT_SHARPEN:
      add_neighbours(1, 1);
      break;
    case kernel::EFFECT_BLUR_X:
      add_neighbours(arguments[0], 0);
      break;
    case kernel::EFFECT_BLUR_Y:
      add_neighbours(0, arguments[0]);
      break;
    case kernel::EFFECT_BOX_X:
      add_neighbours(arguments[0] + 1, 0);
      break;
    case kernel::EFFECT_BOX_Y:
      add_neighbours(0, arguments[0] + 1);
      break;
    case kernel::EFFECT_PAD:
      x.add_each(made.x - arguments[1], made.width,
                 [&](int at) { return kernel::fold(at, input.width, arguments[3]); });
      y.add_each(made.y - arguments[2], made.height,
                 [&](int at) { return kernel::fold(at, input.height, arguments[3]); });
      break;
    case kernel::EFFECT_PICK:
      x.add_each(made.x, made.width, [&](int at) { return arguments[1 + at]; });
      y.add_each(made.y, made.height, [&](int at) { return arguments[1 + input.width + at]; });
      break;
    case kernel::EFFECT_WARP_NEAREST:
    case kernel::EFFECT_WARP_BILINEAR:
    case kernel::EFFECT_WARP_BICUBIC:
      // The map is linear, so the corners bound it. A bicubic sample reaches two pixels further.
      for (const int column : {made.x, made.x + made.width - 1}) {
        for (const int row : {made.y, made.y + made.height - 1}) {
          x.add_around(kernel::warp_coordinate(arguments + 1, column, row) >> 32, 1, 2);
          y.add_around(kernel::warp_coordinate(arguments + 7, column, row) >> 32, 1, 2);
        }
      }
      break;
    default:  // it counts the whole image's levels, or may read anywhere
      return Rect::of(input);
  }
  return {x.first(), y.first(), x.count(), y.count()};
}

}  // namespace pinfeed::detail
