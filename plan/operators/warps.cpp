#include "pinfeed/operators/warps.h"

#include <algorithm>
#include <numbers>

#include "plan/operators/affine.h"
#include "plan/operators/arguments.h"

namespace pinfeed {
namespace detail {
namespace {

constexpr double kMaxDegrees = 1e6;

double radians(double degrees) { return degrees * (std::numbers::pi / 180); }

Point middle_of(Size size) { return {size.width * 0.5, size.height * 0.5}; }

void require_warp(Outline& outline, Range degrees, Interpolation interpolation, Fill fill,
                  const std::optional<Point>& center) {
  outline.warps();
  require_range("degrees", degrees, -kMaxDegrees, kMaxDegrees);
  require_warp_filter(interpolation);
  require_fill(fill);
  for (const double at : center.value_or(Point{}))
    require_within("center", at, -Plan::max_side, Plan::max_side);
}

}  // namespace

// Nearest sampling shows the last bit of the matrix, so both functions keep the order of operations
// of what they match: torchvision here, and Pillow in rotate.
void affine(Plan& plan, const Affine& transform, Interpolation interpolation, Fill fill) {
  const double turn = radians(transform.degrees);
  const double slant_x = std::tan(radians(transform.shear[0]));
  const double shear_y = radians(transform.shear[1]);
  const double a = std::cos(turn - shear_y) / std::cos(shear_y);
  const double c = std::sin(turn - shear_y) / std::cos(shear_y);
  const double scale = transform.scale;
  std::array<double, 6> m{(std::cos(turn) - c * slant_x) / scale,
                          (a * slant_x + std::sin(turn)) / scale,
                          0,
                          -c / scale,
                          a / scale,
                          0};
  const Point center = transform.center.value_or(middle_of(plan.size()));
  const Point moved{center[0] + transform.translate[0], center[1] + transform.translate[1]};
  m[2] = center[0] - m[0] * moved[0] - m[1] * moved[1];
  m[5] = center[1] - m[3] * moved[0] - m[4] * moved[1];
  plan.warp(m, plan.size(), interpolation, fill);
}

void rotate(Plan& plan, double degrees, Interpolation interpolation, Fill fill, bool expand,
            std::optional<Point> center) {
  degrees = std::fmod(degrees, 360);
  if (degrees < 0) degrees += 360;
  const auto tidy = [](double value) { return std::nearbyint(value * 1e15) / 1e15; };
  const double cosine = tidy(std::cos(-radians(degrees)));
  const double sine = tidy(std::sin(-radians(degrees)));
  Point shift{};
  const auto map = [&](double x, double y) {
    return Point{cosine * x + sine * y + shift[0], -sine * x + cosine * y + shift[1]};
  };
  Size size = plan.size();
  const Point pivot = center.value_or(middle_of(size));
  shift = map(-pivot[0], -pivot[1]);
  shift = {shift[0] + pivot[0], shift[1] + pivot[1]};
  if (expand) {
    const std::array corners{map(0, 0), map(size.width, 0), map(0, size.height),
                             map(size.width, size.height)};
    const auto extent = [&](int axis) {
      const auto [low, high] =
          std::minmax({corners[0][axis], corners[1][axis], corners[2][axis], corners[3][axis]});
      return static_cast<int>(std::ceil(high) - std::floor(low));
    };
    // A quarter turn about the middle is a plain transposition, with no border.
    const Size grown =
        cosine == 0 && !center ? Size(size.width, size.height) : Size(extent(1), extent(0));
    shift = map(-(grown.width - size.width) / 2.0, -(grown.height - size.height) / 2.0);
    size = grown;
  }
  plan.warp({cosine, sine, shift[0], -sine, cosine, shift[1]}, size, interpolation, fill);
}

}  // namespace detail

void RandomRotation::outline(Outline& outline) const {
  detail::require_warp(outline, degrees, interpolation, fill, center);
  if (!expand) return;
  outline.size.reset();
  outline.pads();
}

void RandomRotation::plan(Plan& plan, Random& random) const {
  detail::rotate(plan, detail::draw(degrees, random), interpolation, fill, expand, center);
}

void RandomAffine::outline(Outline& outline) const {
  detail::require_warp(outline, degrees, interpolation, fill, center);
  for (const double share : translate.value_or(detail::Point{})) {
    detail::require_within("translate", share, 0, 1);
  }
  if (scale) detail::require_range("scale", *scale);
  if (scale && scale->low == 0) throw std::invalid_argument("scale must be above 0");
  for (const auto& shear : {shear_x, shear_y}) {
    if (shear) detail::require_range("shear", *shear, -180, 180);
  }
}

void RandomAffine::plan(Plan& plan, Random& random) const {
  detail::Affine transform{.degrees = detail::draw(degrees, random), .center = center};
  const auto shift = [&](double most) {
    return std::nearbyint(detail::draw({-most, most}, random));
  };
  if (translate) {
    transform.translate = {shift((*translate)[0] * plan.size().width),
                           shift((*translate)[1] * plan.size().height)};
  }
  if (scale) transform.scale = detail::draw(*scale, random);
  if (shear_x) transform.shear[0] = detail::draw(*shear_x, random);
  if (shear_y) transform.shear[1] = detail::draw(*shear_y, random);
  detail::affine(plan, transform, interpolation, fill);
}

}  // namespace pinfeed
