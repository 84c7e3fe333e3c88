#include "render/targets/silhouette.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

/// A polygon's outline is walked on a grid that is this many times finer than the pixels.
constexpr int kFineSteps = 5;

struct FinePoint {
  int x, y;
};

/// Rows `top` up to `bottom` of one column.
struct Stroke {
  int x, top, bottom;
};

/// It rounds towards zero after adding a half, so it differs from rounding below zero.
int to_grid(double at) { return static_cast<int>(at + 0.5); }  // NOLINT(*-incorrect-roundings)

/// Visits each point of a line, ends included. The points are the same in either direction.
template <class Visit>
void walk_line(FinePoint from, FinePoint to, const Visit& visit) {
  const bool is_flat = std::abs(to.x - from.x) >= std::abs(to.y - from.y);
  if (!is_flat) {
    std::swap(from.x, from.y);
    std::swap(to.x, to.y);
  }
  const bool backwards = from.x > to.x;
  if (backwards) std::swap(from, to);
  const int length = to.x - from.x;
  const double slope = length == 0 ? 0 : static_cast<double>(to.y - from.y) / length;
  for (int i = 0; i <= length; ++i) {
    const int along = backwards ? length - i : i;
    const int across = to_grid(from.y + slope * along);
    visit(is_flat ? FinePoint{from.x + along, across} : FinePoint{across, from.x + along});
  }
}

/// `turns` are the places where inside and outside change over, counted down one column after
/// another.
void add_strokes(std::span<const std::int64_t> turns, int height, std::vector<Stroke>& strokes) {
  for (std::size_t i = 0; i + 1 < turns.size(); i += 2) {
    for (std::int64_t at = turns[i]; at < turns[i + 1];) {
      const auto top = static_cast<int>(at % height);
      const auto bottom = static_cast<int>(std::min<std::int64_t>(height, top + turns[i + 1] - at));
      strokes.push_back({static_cast<int>(at / height), top, bottom});
      at += bottom - top;
    }
  }
}

/// A column turns wherever the outline crosses its middle.
std::vector<std::int64_t> turns_of(std::span<const double> polygon, Size image) {
  const std::size_t corners = polygon.size() / 2;
  const auto corner = [&](std::size_t i) {
    const std::size_t at = 2 * (i % corners);
    return FinePoint{to_grid(kFineSteps * polygon[at]), to_grid(kFineSteps * polygon[at + 1])};
  };
  std::vector<std::int64_t> turns;
  std::optional<FinePoint> last;
  const auto visit = [&](FinePoint point) {
    const FinePoint before = std::exchange(last, point).value_or(point);
    if (point.x == before.x) return;
    const int left = point.x < before.x ? point.x : point.x - 1;
    const int column = left / kFineSteps;
    if (left % kFineSteps != kFineSteps / 2 || column >= image.width) return;
    const int above = std::max(std::min(point.y, before.y) + kFineSteps / 2, 0) / kFineSteps;
    turns.push_back(std::int64_t{column} * image.height + std::min(above, image.height));
  };
  for (std::size_t i = 0; i < corners; ++i) walk_line(corner(i), corner(i + 1), visit);
  std::ranges::sort(turns);
  return turns;
}

}  // namespace

void check_silhouette(const Silhouette& silhouette, Size image) {
  for (const std::vector<double>& polygon : silhouette.polygons) {
    if (polygon.size() % 2 != 0) {
      throw SampleError(text("a polygon has ", polygon.size(), " numbers, which are not pairs"));
    }
    for (const double at : polygon) {
      if (std::fabs(at) <= kMaxSide) continue;
      throw SampleError(text("a polygon has a corner at ", at, ", and the limit is ", kMaxSide));
    }
  }
  if (silhouette.runs.empty()) return;
  if (silhouette.size != image) {
    throw SampleError(text("an instance's mask is ", describe(silhouette.size),
                           ", but the image is ", describe(image)));
  }
  const std::size_t covered =
      std::accumulate(silhouette.runs.begin(), silhouette.runs.end(), std::size_t{0});
  if (covered != image.area()) {
    throw SampleError(
        text("an instance's runs cover ", covered, " pixels, but the image has ", image.area()));
  }
}

void add_silhouette(const Silhouette& silhouette, Size image, Rect region, PackedMasks& masks) {
  std::vector<Stroke> strokes;
  for (const std::vector<double>& polygon : silhouette.polygons) {
    add_strokes(turns_of(polygon, image), image.height, strokes);
  }
  std::vector<std::int64_t> turns(silhouette.runs.begin(), silhouette.runs.end());
  std::partial_sum(turns.begin(), turns.end(), turns.begin());
  add_strokes(turns, image.height, strokes);

  std::optional<Rect> around;
  for (Stroke& stroke : strokes) {
    const bool shows = stroke.x >= region.x && stroke.x < region.x + region.width;
    stroke.top = std::max(stroke.top, region.y);
    stroke.bottom = shows ? std::min(stroke.bottom, region.y + region.height) : 0;
    if (stroke.top >= stroke.bottom) continue;
    const Rect own{stroke.x, stroke.top, 1, stroke.bottom - stroke.top};
    around = unite(around.value_or(own), own);
  }
  const Rect window = around.value_or(Rect{});
  std::uint8_t* values = masks.add_layer(window, 1);
  for (const Stroke& stroke : strokes) {
    for (int y = stroke.top; y < stroke.bottom; ++y) {
      values[Size(y - window.y, window.width).area() + stroke.x - window.x] = 1;
    }
  }
}

}  // namespace pinfeed::detail
