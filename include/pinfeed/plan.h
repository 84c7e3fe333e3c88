#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "pinfeed/pixel_kernel.h"
#include "pinfeed/random.h"
#include "pinfeed/types.h"

namespace pinfeed {

enum class Interpolation { nearest, bilinear, bicubic };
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

/// One value for all channels or one for each, on the 0-1 scale.
struct Normalization {
  std::vector<double> mean;
  std::vector<double> std;
};

/// How a batch operator turns labels into rows of class weights.
struct Mixing {
  std::optional<int> num_classes;
  double label_smoothing = 0;
  /// Whether pixels are averaged, which needs a float dtype.
  bool blends = false;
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
/// built.
struct Outline {
  std::optional<Size> size;
  /// 1 or 3, if an operator has overruled the loader's `color`.
  std::optional<int> channels;
  std::optional<Normalization> normalization;
  std::optional<Mixing> mixing;
  /// The most rectangles that are erased after Normalize.
  int patches = 0;
  /// The user's kernels, which the device compiles when the loader is made.
  std::vector<const PixelKernel*> kernels;
  /// Whether the image has been resized. The host makes any further resize.
  bool resized = false;
  /// That of the last operator.
  Reach reach = Reach::output;

  /// Throws std::invalid_argument if values are no longer levels from 0 to 255.
  void require_levels() const;
  /// Says that the operator works on levels, and how.
  void works_on(Reach needed);
  /// works_on, for an operator that resizes.
  void resizes();
  /// Says that the operator's plans may apply `kernel`.
  void uses(const PixelKernel& kernel);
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

namespace detail {
struct Step;
struct Finish;
}  // namespace detail

/// What happens to one view of one sample. Operators append to it before any pixel is decoded, and
/// neighbouring crops, flips and one resize merge into a single pass.
class Plan {
 public:
  explicit Plan(Size image = {});
  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  /// Starts again, for an upright image of this size.
  void reset(Size image, int channels = 3);
  /// The size after the steps so far.
  Size size() const { return size_; }
  /// 1 if the image is gray by now, else 3.
  int channels() const { return channels_; }
  /// The part of the image that the steps so far show. Padding can take it past the edges; after
  /// a warp it is the box around the four corners.
  Rect region() const;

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
  /// The operator's outline has called Outline::uses; if not, the host runs the kernel.
  void apply(const PixelKernel& kernel, std::vector<int> arguments = {});
  /// `function` outlives the plan. It will draw from a copy of `random`.
  void call(const HostFunction& function, const Random& random);

  // The rest is for the library's own use.
  const std::vector<detail::Step>& steps() const { return steps_; }
  void append(detail::Step step);
  const detail::Finish& finish() const { return *finish_; }
  detail::Finish& finish() { return *finish_; }
  void set_channels(int channels) { channels_ = channels; }
  /// As the image's mode has it.
  Pixel pixel_of(Fill fill) const;

 private:
  void flip(bool horizontally);
  void map_through(const std::array<double, 6>& m);

  std::vector<detail::Step> steps_;
  std::unique_ptr<detail::Finish> finish_;
  Size size_;
  int channels_ = 3;
  std::array<double, 6> to_image_{};  // from the view's coordinates, in warp()'s form
};

}  // namespace pinfeed
