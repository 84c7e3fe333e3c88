#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "pinfeed/types.h"

namespace pinfeed {

enum class Interpolation { nearest, bilinear, bicubic };
enum class PaddingMode { constant, edge, reflect, symmetric };

/// Red, green and blue from 0 to 255. One number makes a gray.
struct Fill {
  std::array<int, 3> levels{};

  constexpr Fill(int gray = 0) : levels{gray, gray, gray} {}
  constexpr Fill(int red, int green, int blue) : levels{red, green, blue} {}
};

/// In torchvision's order. One number pads all sides; two pad left and right, top and bottom.
struct Padding {
  int left, top, right, bottom;

  constexpr Padding(int all = 0) : Padding(all, all) {}
  constexpr Padding(int x, int y) : Padding(x, y, x, y) {}
  constexpr Padding(int l, int t, int r, int b) : left(l), top(t), right(r), bottom(b) {}
  bool operator==(const Padding&) const = default;
};

/// One value for all channels or one for each, on the 0-1 scale.
struct Normalization {
  std::vector<double> mean;
  std::vector<double> std;
};

/// What holds for every sample at one point of a graph. Each operator updates it when the graph is
/// built.
struct Outline {
  std::optional<Size> size;
  std::optional<Normalization> normalization;

  /// Throws std::invalid_argument if values are no longer levels from 0 to 255.
  void require_levels() const;
};

namespace detail {
struct Step;
}

/// What happens to one view of one sample. Operators append to it before any pixel is decoded, and
/// neighbouring crops, flips and one resize merge into a single pass.
class Plan {
 public:
  explicit Plan(Size image = {});
  Plan(const Plan&);
  Plan& operator=(const Plan&);
  ~Plan();

  /// Starts again, for an upright image of this size.
  void reset(Size image);
  /// The size after the steps so far.
  Size size() const { return size_; }
  /// The part of the image that the steps so far show. Padding can take it past the edges.
  Rect region() const;

  /// `rect` lies inside size().
  void crop(Rect rect);
  void resize(Size size, Interpolation interpolation);
  void flip_horizontally();
  void flip_vertically();
  void pad(Padding padding, PaddingMode mode, Fill fill);

  const std::vector<detail::Step>& steps() const { return steps_; }  // for the library's own use

 private:
  /// Coordinate u of the view shows coordinate origin + u * scale of the image.
  struct AxisMap {
    double origin = 0;
    double scale = 1;
  };

  std::vector<detail::Step> steps_;
  Size size_;
  AxisMap x_, y_;
};

}  // namespace pinfeed
