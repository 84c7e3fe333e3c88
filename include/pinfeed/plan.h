#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "pinfeed/pixel_kernel.h"
#include "pinfeed/random.h"
#include "pinfeed/targets.h"
#include "pinfeed/types.h"

namespace pinfeed {

class Operator;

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
/// built, to say what its plans may do. A call throws std::invalid_argument for what cannot work
/// there. Only the library makes one.
class Outline {
 public:
  /// How mixing turns labels into rows of class weights.
  struct Mixing {
    /// By default the source's.
    std::optional<int> num_classes{};
    double label_smoothing = 0;
    /// Whether plans may call mix_up, which needs a float dtype.
    bool blends = false;
  };

  /// Nothing if it differs between samples.
  std::optional<Size> size;

  /// 1 or 3; nothing if that is still up to the loader's `color`.
  std::optional<int> channels() const;
  bool is_normalized() const;

  /// Says that the operator works on levels from 0 to 255, and how. Throws after Normalize.
  void works_on(Reach needed);
  /// works_on, for an operator that resizes.
  void resizes();
  /// The same, if no result has a shorter side than this. A graph that could only make oversized
  /// images is then refused at once.
  void resizes(int least_side);
  /// works_on, for an operator that pads, or warps to another size.
  void pads();
  /// works_on, for an operator that warps, and keeps the size.
  void warps();
  /// works_on, for an operator whose plans call grayscale with this count.
  void grays(int channels);
  /// works_on, for an operator whose plans may apply `kernel`.
  void uses(const PixelKernel& kernel);

  /// For an operator that only flips. It may follow Normalize.
  void flips();
  /// Once for each rectangle that a plan may erase. It may follow Normalize.
  void erases();
  /// The tensor gets (level / 255 - mean) / std, with one value for all channels or one for each.
  void normalizes(std::vector<double> mean, std::vector<double> std);
  /// For an operator that calls mix_up or cut_mix. It comes last, and its `random` makes the same
  /// draws for every sample of a batch.
  void mixes(const Mixing& mixing);
  /// For an operator that gives each sample one of these chains of operators. An empty chain leaves
  /// the sample alone. None may normalise, and either every operator mixes or none does.
  void chooses_from(const std::vector<std::vector<Operator>>& chains);

  /// A loader whose source has no boxes refuses the graph, and names the operator so.
  void needs_boxes(std::string_view name);
  /// The same for a loader whose sampler is not AspectBuckets.
  void needs_bucket(std::string_view name);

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
/// neighbouring crops, flips and one resize merge into a single pass. Masks, boxes and the other
/// targets follow the steps by themselves. Only the library makes one.
///
/// An argument out of range throws std::invalid_argument, and a size that the image cannot take a
/// SampleError. After normalize, any step but flipping, erasing and mixing throws std::logic_error.
/// A fill's levels are clamped.
class Plan {
 public:
  /// No side may be longer, at any step.
  static constexpr int max_side = 1 << 20;

  /// The size after the steps so far.
  Size size() const;
  /// 1 if the image is gray by now, else 3.
  int channels() const;
  /// The part of the image that the steps so far show. Padding can take it past the edges; after
  /// a warp it is the box around the four corners.
  Rect region() const;
  /// Where the sample's boxes are after the steps so far. It may be empty unless the operator's
  /// outline has called needs_boxes.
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

  // Colours, as torchvision's functions of these names change a PIL image. A factor is from 0 to
  // 1e6. Contrast, autocontrast and equalize have Reach::image, and the others Reach::pixel.
  void adjust_brightness(double factor);
  void adjust_contrast(double factor);
  void adjust_saturation(double factor);
  /// From -0.5 to 0.5.
  void adjust_hue(double turns);
  /// Inverts the levels from `threshold` up, which is from 0 to 256.
  void solarize(double threshold);
  /// Keeps the highest 0 to 8 bits.
  void posterize(int bits);
  void autocontrast();
  void equalize();
  /// Channel i becomes what channel `order[i]` was.
  void permute_channels(std::array<int, 3> order);
  /// Leaves 1 channel or 3 equal ones. To change channels(), call Outline::grays too.
  void grayscale(int channels);
  /// `table[level]` holds that level's new red, green and blue. For a gray image only red counts.
  void look_up(const std::array<Pixel, 256>& table);

  // Filters, which have Reach::image.
  /// A factor of 0 blurs, 1 changes nothing, and 2 sharpens.
  void adjust_sharpness(double factor);
  /// torchvision's. The kernel's sides are odd and at most 1023, and the deviations are above 0.
  /// Edges are reflected, so the image must be larger than half of the kernel.
  void gaussian_blur(Size kernel, double sigma_x, double sigma_y);
  /// Pillow's ImageFilter.GaussianBlur, with radii from 0 to 256.
  void pillow_blur(double radius_x, double radius_y);

  /// Fills `rect`, which lies inside size(), with a value for each channel: levels before
  /// normalize, and normalised values after it.
  void erase(Rect rect, std::array<double, 3> value);
  /// The same with noise: uniform levels before normalize, and standard normal values after it.
  void erase_with_noise(Rect rect, Random& random);
  /// Marks the point at which Outline::normalizes takes effect.
  void normalize();
  /// Averages the image and the label with those of the sample before it in the batch. Its own
  /// weight is `share`, from 0 to 1. Only a plan's last mix counts.
  void mix_up(double share);
  /// Takes `rect`, which lies inside size(), from that sample, and weights the labels by area.
  void cut_mix(Rect rect);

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
