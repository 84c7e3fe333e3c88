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
struct ColumnRun {
  int x, top, bottom;
};

/// Adds a half and truncates, as pycocotools does. Below zero that differs from rounding.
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

/// `transitions` are the places where inside and outside change over, counted down one column after
/// another.
void add_runs(std::span<const std::int64_t> transitions, int height, std::vector<ColumnRun>& runs) {
  for (std::size_t i = 0; i + 1 < transitions.size(); i += 2) {
    for (std::int64_t at = transitions[i]; at < transitions[i + 1];) {
      const auto top = static_cast<int>(at % height);
      const auto bottom =
          static_cast<int>(std::min<std::int64_t>(height, top + transitions[i + 1] - at));
      runs.push_back({static_cast<int>(at / height), top, bottom});
      at += bottom - top;
    }
  }
}

/// A column has a transition wherever the outline crosses its middle.
std::vector<std::int64_t> transitions_of(std::span<const double> polygon, Size image) {
  const std::size_t corners = polygon.size() / 2;
  const auto corner = [&](std::size_t i) {
    const std::size_t at = 2 * (i % corners);
    return FinePoint{to_grid(kFineSteps * polygon[at]), to_grid(kFineSteps * polygon[at + 1])};
  };
  std::vector<std::int64_t> transitions;
  std::optional<FinePoint> last;
  const auto visit = [&](FinePoint point) {
    const FinePoint before = std::exchange(last, point).value_or(point);
    if (point.x == before.x) return;
    const int left = point.x < before.x ? point.x : point.x - 1;
    const int column = left / kFineSteps;
    if (left % kFineSteps != kFineSteps / 2 || column >= image.width) return;
    const int above = std::max(std::min(point.y, before.y) + kFineSteps / 2, 0) / kFineSteps;
    transitions.push_back(std::int64_t{column} * image.height + std::min(above, image.height));
  };
  for (std::size_t i = 0; i < corners; ++i) walk_line(corner(i), corner(i + 1), visit);
  std::ranges::sort(transitions);
  return transitions;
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
  std::vector<ColumnRun> runs;
  for (const std::vector<double>& polygon : silhouette.polygons) {
    add_runs(transitions_of(polygon, image), image.height, runs);
  }
  std::vector<std::int64_t> transitions(silhouette.runs.begin(), silhouette.runs.end());
  std::partial_sum(transitions.begin(), transitions.end(), transitions.begin());
  add_runs(transitions, image.height, runs);

  std::optional<Rect> around;
  for (ColumnRun& run : runs) {
    const bool shows = run.x >= region.x && run.x < region.x + region.width;
    run.top = std::max(run.top, region.y);
    run.bottom = shows ? std::min(run.bottom, region.y + region.height) : 0;
    if (run.top >= run.bottom) continue;
    const Rect own{run.x, run.top, 1, run.bottom - run.top};
    around = unite(around.value_or(own), own);
  }
  const Rect window = around.value_or(Rect{});
  std::uint8_t* values = masks.add_layer(window, 1);
  for (const ColumnRun& run : runs) {
    for (int y = run.top; y < run.bottom; ++y) {
      values[Size(y - window.y, window.width).area() + run.x - window.x] = 1;
    }
  }
}

}  // namespace pinfeed::detail
