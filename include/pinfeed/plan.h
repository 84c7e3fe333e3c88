#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "pinfeed/pixel_kernel.h"
#include "pinfeed/random.h"
#include "pinfeed/targets.h"
#include "pinfeed/types.h"

namespace pinfeed {

/// Pillow's filters. Warps take only the first three.
enum class Interpolation { nearest, bilinear, bicubic, lanczos, box, hamming };
enum class PaddingMode { constant, edge, reflect, symmetric };

struct Range {
  double low = 0;
  double high = 0;
};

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

/// The most that an operator needs to see to make one pixel. It decides what is fused, and where it
/// runs.
enum class Reach {
  output,    ///< it is part of writing the tensor
  geometry,  ///< it crops, flips, resizes or pads
  pixel,     ///< the pixel alone
  image,     ///< other pixels too
  host,      ///< it runs on the host
};

/// What holds for every sample at one point of a graph. Each operator updates it when the graph is
/// built. Only the library makes one.
class Outline {
 public:
  /// Nothing if it differs between samples.
  std::optional<Size> size;

  /// Says that the operator works on levels from 0 to 255, and how. Throws std::invalid_argument
  /// after Normalize.
  void works_on(Reach needed);
  /// works_on, for an operator that resizes.
  void resizes();
  /// works_on, for an operator whose plans may apply `kernel`.
  void uses(const PixelKernel& kernel);

 protected:
  Outline() = default;
  Outline(const Outline&) = default;
  Outline& operator=(const Outline&) = default;
  ~Outline() = default;
};

/// What a function on the host is given.
struct HostCall {
  /// To be changed in place.
  ImageView image;
  /// 3; or 1 if the image is gray, in which case only the red that is left in it counts.
  int channels;
  Random& random;
};
using HostFunction = std::function<void(const HostCall&)>;

/// What happens to one view of one sample. Operators append to it before any pixel is decoded, and
/// neighbouring crops, flips and one resize merge into a single pass. Only the library makes one.
/// After Normalize, any step but a flip throws std::logic_error. Masks, boxes and the other targets
/// follow the steps by themselves.
class Plan {
 public:
  /// The size after the steps so far.
  Size size() const;
  /// 1 if the image is gray by now, else 3.
  int channels() const;
  /// The part of the image that the steps so far show. Padding can take it past the edges; after
  /// a warp it is the box around the four corners.
  Rect region() const;
  /// Where the sample's boxes are after the steps so far.
  std::span<const BoundingBox> boxes() const;
  /// The size that AspectBuckets has chosen for the sample's batch, if that is the sampler.
  std::optional<Size> bucket() const;

  /// Shrinks one of boxes() to a point, so that its object is left out of the batch.
  void drop_box(std::size_t number);

  /// `rect` lies inside size().
  void crop(Rect rect);
  void resize(Size size, Interpolation interpolation);
  void flip_horizontally();
  void flip_vertically();
  /// Negative padding crops.
  void pad(Padding padding, PaddingMode mode, Fill fill);
  /// Point (x, y) of the result shows point (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]) of the
  /// input, as in Pillow's affine transform.
  void warp(const std::array<double, 6>& m, Size size, Interpolation interpolation, Fill fill);
  /// The same, with both coordinates divided by m[6] x + m[7] y + 1, as in Pillow's perspective
  /// transform. It leaves region() as it is.
  void perspective(const std::array<double, 8>& m, Size size, Interpolation interpolation,
                   Fill fill);
  /// The operator's outline has called Outline::uses; if not, the host runs the kernel.
  void apply(const PixelKernel& kernel, std::vector<int> arguments = {});
  /// `function` outlives the plan. It will draw from a copy of `random`.
  void call(const HostFunction& function, const Random& random);

 protected:
  Plan() = default;
  Plan(const Plan&) = default;
  Plan& operator=(const Plan&) = default;
  ~Plan() = default;
};

}  // namespace pinfeed
