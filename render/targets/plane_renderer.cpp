#include "render/targets/plane_renderer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "render/filter_weights.h"
#include "render/host/resample.h"
#include "render/targets/trail.h"

namespace pinfeed::detail {
namespace {

/// The dense part `region` of a band.
struct Band {
  const float* values;
  Rect region;

  const float* at(int x, int y) const {
    return values + std::ptrdiff_t{y - region.y} * region.width + (x - region.x);
  }
};

float* room_for(Size size, std::vector<float>& memory) {
  check_area(size);
  memory.resize(std::max(memory.size(), size.area()));
  return memory.data();
}

/// The inputs and weights of each output of an axis. Unlike Taps it pads no output with zero
/// weights, through which a NaN would spread further than it does in Pillow.
class AxisWeights {
 public:
  explicit AxisWeights(const Axis& axis) : step(axis.mirror ? -1 : 1) {
    if (!axis.resizes() || axis.interpolation == Interpolation::nearest) {
      firsts = nearest_inputs(axis);
      return;
    }
    const FilterWeights filter(axis.extent, axis.scaled, axis.interpolation);
    for (int i = 0; i < axis.count; ++i) {
      const int scaled = axis.first + (axis.flip ? axis.count - 1 - i : i);
      const int first = filter.first(scaled);
      firsts.push_back(axis.offset + (axis.mirror ? axis.extent - 1 - first : first));
      filter.append(scaled, weights_);
      ends_.push_back(weights_.size());
    }
  }

  bool only_picks() const { return weights_.empty(); }
  std::span<const double> weights(std::size_t i) const {
    return std::span(weights_).subspan(ends_[i], ends_[i + 1] - ends_[i]);
  }

  std::vector<int> firsts;
  std::ptrdiff_t step;  ///< from one input to the next

 private:
  std::vector<double> weights_;
  std::vector<std::size_t> ends_{0};
};

/// Resamples the rows of `part` horizontally.
Band resample_across(const AxisWeights& axis, Band in, Rect part, std::vector<float>& memory) {
  const Rect made{0, part.y, static_cast<int>(axis.firsts.size()), part.height};
  float* out = room_for(made.size(), memory);
  for (int y = part.y; y < part.y + part.height; ++y) {
    for (std::size_t x = 0; x < axis.firsts.size(); ++x) {
      const float* first = in.at(axis.firsts[x], y);
      if (axis.only_picks()) {
        *out++ = *first;
        continue;
      }
      double sum = 0;
      for (std::ptrdiff_t at = 0; const double weight : axis.weights(x)) {
        sum += first[at] * weight;
        at += axis.step;
      }
      *out++ = static_cast<float>(sum);
    }
  }
  return {memory.data(), made};
}

/// Resamples the columns of `part` vertically.
Band resample_down(const AxisWeights& axis, Band in, Rect part, std::vector<float>& memory) {
  const Rect made{part.x, 0, part.width, static_cast<int>(axis.firsts.size())};
  float* out = room_for(made.size(), memory);
  std::vector<double> sums;
  for (std::size_t y = 0; y < axis.firsts.size(); ++y) {
    int row = axis.firsts[y];
    if (axis.only_picks()) {
      out = std::copy_n(in.at(part.x, row), part.width, out);
      continue;
    }
    sums.assign(part.width, 0);
    for (const double weight : axis.weights(y)) {
      const float* line = in.at(part.x, row);
      for (int x = 0; x < part.width; ++x) sums[x] += line[x] * weight;
      row += static_cast<int>(axis.step);
    }
    for (const double sum : sums) *out++ = static_cast<float>(sum);
  }
  return {memory.data(), made};
}

void pick_values(const Step& step, Band in, float* out) {
  const Trail trail({&step, 1});
  for (int row = 0; row < trail.result().height; ++row) {
    for (int column = 0; column < trail.result().width; ++column) {
      int x = column;
      int y = row;
      *out++ = trail.follow(x, y) ? *in.at(x, y) : 0;
    }
  }
}

/// Interpolates linearly between two values, or cubically between the middle two of four.
double interpolate_doubles(const std::array<double, 4>& v, int taps, double t) {
  if (taps == 2) return v[0] + (v[1] - v[0]) * t;
  return v[1] + t * (v[2] - v[0] +
                     t * (2 * (v[0] - v[1]) + v[2] - v[3] + t * (v[1] - v[0] - v[2] + v[3])));
}

float value_at(Band in, double u, double v, int taps) {
  const Size size = in.region.size();
  if (!(u >= 0 && v >= 0 && u < size.width && v < size.height)) return 0;
  const double left = std::floor(u - 0.5);
  const double top = std::floor(v - 0.5);
  const auto tap = [&](double start, int i, int length) {
    return std::clamp(static_cast<int>(start) + 1 - taps / 2 + i, 0, length - 1);
  };
  std::array<double, 4> rows{};
  for (int row = 0; row < taps; ++row) {
    std::array<double, 4> near{};
    for (int column = 0; column < taps; ++column) {
      near[column] = *in.at(tap(left, column, size.width), tap(top, row, size.height));
    }
    rows[row] = interpolate_doubles(near, taps, u - 0.5 - left);
  }
  return static_cast<float>(interpolate_doubles(rows, taps, v - 0.5 - top));
}

void warp_smoothly(const WarpStep& warp, Band in, float* out) {
  const Matrix& m = warp.matrix;
  const int taps = warp.interpolation == Interpolation::bilinear ? 2 : 4;
  for (int row = 0; row < warp.result.height; ++row) {
    for (int column = 0; column < warp.result.width; ++column) {
      const double x = column + 0.5;
      const double y = row + 0.5;
      const double depth = warp.tilt[0] * x + warp.tilt[1] * y + 1;
      *out++ = value_at(in, (m[0] * x + m[1] * y + m[2]) / depth,
                        (m[3] * x + m[4] * y + m[5]) / depth, taps);
    }
  }
}

}  // namespace

std::span<const float> PlaneRenderer::render(std::span<const Step> steps, const float* band,
                                             Rect region) {
  Band image{band, region};
  for (const Step& step : steps) {
    const auto* warp = std::get_if<WarpStep>(&step.action);
    if (const auto* resample = std::get_if<Resample>(&step.action)) {
      const AxisWeights across(resample->x);
      const AxisWeights down(resample->y);
      if (resample->vertical_first()) {
        const Band half = resample_down(down, image, footprint(*resample), between_);
        resample_across(across, half, half.region, next_);
      } else {
        const Band half = resample_across(across, image, footprint(*resample), between_);
        resample_down(down, half, half.region, next_);
      }
    } else if (warp != nullptr && warp->interpolation != Interpolation::nearest) {
      warp_smoothly(*warp, image, room_for(step.output(), next_));
    } else if (warp != nullptr || std::holds_alternative<PadStep>(step.action)) {
      pick_values(step, image, room_for(step.output(), next_));
    } else {
      continue;
    }
    made_.swap(next_);
    image = {made_.data(), Rect::of(step.output())};
  }
  return {image.values, image.region.size().area()};
}

}  // namespace pinfeed::detail
