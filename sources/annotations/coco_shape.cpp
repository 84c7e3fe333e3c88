// A packed shape is its box as x, y, width and height; its keypoints; its polygons; and the runs of
// its run-length encoded (RLE) mask, followed by the mask's size. Each list starts with its length.
#include "sources/annotations/coco_shape.h"

#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/text.h"
#include "sources/annotations/hull.h"
#include "sources/index/encoding.h"

namespace pinfeed::detail {
namespace {

constexpr std::int64_t kWholeDoubleFollows = 1;

/// Most coordinates are whole hundredths, and near the previous coordinate on the same axis. Those
/// are stored as a difference, in about two bytes, and others in up to eleven. None is rounded.
void put_coordinates(std::string& out, std::span<const double> values) {
  put_number(out, values.size());
  std::array<std::int64_t, 2> before{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    const auto hundredths = static_cast<std::int64_t>(
        std::abs(value) < 1e9 ? value * 100 + std::copysign(0.5, value) : 0);
    if (static_cast<double>(hundredths) / 100 == value) {
      const std::int64_t step = hundredths - std::exchange(before[i % 2], hundredths);
      put_number(out, step < 0 ? -4 * step - 2 : 4 * step);
    } else {
      put_number(out, kWholeDoubleFollows);
      put_number(out, std::bit_cast<std::uint64_t>(value));
    }
  }
}

std::vector<double> take_coordinates(IndexCursor& in) {
  std::vector<double> values(in.number());
  std::array<std::int64_t, 2> before{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto code = static_cast<std::int64_t>(in.number());
    if (code == kWholeDoubleFollows) {
      values[i] = std::bit_cast<double>(in.number());
    } else {
      before[i % 2] += code % 4 == 0 ? code / 4 : -(code + 2) / 4;
      values[i] = static_cast<double>(before[i % 2]) / 100;
    }
  }
  return values;
}

/// Reads a flat list of numbers. It also takes a list of lists, as points are often written.
void append_json_numbers(JsonReader& json, std::vector<double>& out) {
  const auto add = [&] { out.push_back(json.number()); };
  json.list([&] { json.peek() == '[' ? json.list(add) : add(); });
}

/// Decodes COCO's compressed RLE string, and returns false if it is malformed. A character holds
/// five bits of a number, low bits first, and a sixth that says whether more follow. The number's
/// highest bit is its sign. From the fourth run on, it is the difference from the run two before.
bool append_packed_runs(std::string_view packed, std::vector<double>& runs) {
  std::int64_t value = 0;
  int shift = 0;
  for (const char letter : packed) {
    const int bits = letter - '0';
    if (bits < 0 || bits > 63 || shift > 35) return false;
    value |= std::int64_t{bits & 31} << shift;
    shift += 5;
    if ((bits & 32) != 0) continue;
    if ((bits & 16) != 0) value -= std::int64_t{1} << shift;
    runs.push_back(static_cast<double>(value) + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    value = shift = 0;
  }
  return shift == 0;
}

bool are_counts(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) {
    return value >= 0 && value < 0x1p31 && value == std::floor(value);
  });
}

}  // namespace

void CocoShape::clear() {
  for (auto* numbers : {&box_, &keypoints_, &vertices_, &runs_, &size_}) numbers->clear();
  polygon_sizes_.clear();
}

bool CocoShape::read(std::string_view key, JsonReader& json) {
  if (key == "bbox") {
    json.list([&] { box_.push_back(json.number()); });
  } else if (key == "keypoints") {
    append_json_numbers(json, keypoints_);
  } else if (key == "segmentation") {
    json.peek() == '{' ? read_runs(json) : read_polygons(json);
  } else {
    return false;
  }
  return true;
}

void CocoShape::read_polygons(JsonReader& json) {
  std::size_t start = vertices_.size();
  const auto end_polygon = [&] {
    if (vertices_.size() > start) polygon_sizes_.push_back(vertices_.size() - start);
    start = vertices_.size();
  };
  json.list([&] {
    // Some tools leave out the list around a lone polygon.
    if (json.peek() != '[') return vertices_.push_back(json.number());
    append_json_numbers(json, vertices_);
    end_polygon();
  });
  end_polygon();
}

void CocoShape::read_runs(JsonReader& json) {
  json.object([&](std::string_view key) {
    if (key == "size") return append_json_numbers(json, size_);
    if (key != "counts") return json.skip();
    if (json.peek() != '"') return append_json_numbers(json, runs_);
    const JsonReader::Place place = json.place();
    if (!append_packed_runs(json.string(), runs_)) {
      JsonReader::refuse(place, "these \"counts\" are not COCO's packed runs");
    }
  });
}

void CocoShape::check(JsonReader::Place place) const {
  const auto refuse = [&](const auto&... fault) {
    JsonReader::refuse(place, text("this annotation's ", fault...));
  };
  if (!box_.empty() && box_.size() != 4) {
    refuse("\"bbox\" has ", box_.size(), " numbers, and not x, y, width and height");
  }
  if (keypoints_.size() % 3 != 0) {
    refuse("\"keypoints\" are ", keypoints_.size(),
           " numbers, and not x, y and visibility for each");
  }
  for (const std::size_t size : polygon_sizes_) {
    if (size % 2 != 0) refuse("polygon has ", size, " numbers, and not x and y for each vertex");
  }
  if (runs_.empty()) return;
  if (size_.size() != 2 || !are_counts(size_)) refuse("runs need a \"size\" of [height, width]");
  if (!are_counts(runs_) || std::reduce(runs_.begin(), runs_.end()) != size_[0] * size_[1]) {
    refuse("\"counts\" are not runs that cover ", size_[0], " by ", size_[1], " pixels");
  }
}

std::optional<BoundingBox> CocoShape::hull() const {
  PointHull hull;
  hull.add(vertices_);
  double start = 0;
  for (std::size_t i = 0; i < runs_.size(); start += runs_[i++]) {
    if (i % 2 == 0 || runs_[i] == 0) continue;
    const double height = size_[0];
    const double first = std::floor(start / height);
    const double last = std::floor((start + runs_[i] - 1) / height);
    hull.add(first, first == last ? start - first * height : 0);
    hull.add(last + 1, first == last ? start + runs_[i] - first * height : height);
  }
  if (has_silhouette()) return hull.box.value_or(BoundingBox{});
  for (std::size_t i = 0; i < keypoints_.size(); i += 3) {
    if (keypoints_[i + 2] > 0) hull.add(keypoints_[i], keypoints_[i + 1]);
  }
  return keypoints_.empty() ? hull.box : hull.box.value_or(BoundingBox{});
}

void CocoShape::pack(std::string& out, JsonReader::Place place) const {
  check(place);
  if (!box_.empty()) {
    put_coordinates(out, box_);
  } else if (const std::optional<BoundingBox> box = hull()) {
    put_coordinates(
        out, std::array{box->left, box->top, box->right - box->left, box->bottom - box->top});
  } else {
    JsonReader::refuse(place, R"(this annotation has no "bbox", "segmentation" or "keypoints")");
  }
  put_coordinates(out, keypoints_);
  put_number(out, polygon_sizes_.size());
  for (std::span rest(vertices_); const std::size_t size : polygon_sizes_) {
    put_coordinates(out, rest.first(size));
    rest = rest.subspan(size);
  }
  put_number(out, runs_.size());
  if (runs_.empty()) return;
  for (const double run : runs_) put_number(out, static_cast<std::uint64_t>(run));
  for (const double side : size_) put_number(out, static_cast<std::uint64_t>(side));
}

void CocoShape::unpack(std::string_view packed, bool with_silhouette, Objects& objects) {
  IndexCursor in(packed);
  const std::vector<double> box = take_coordinates(in);
  require_in_index(box.size() == 4);
  objects.boxes.push_back({box[0], box[1], box[0] + box[2], box[1] + box[3]});

  const std::vector<double> points = take_coordinates(in);
  for (std::size_t i = 0; i + 2 < points.size(); i += 3) {
    objects.keypoints.push_back({points[i], points[i + 1], points[i + 2]});
  }
  objects.keypoints.resize(objects.boxes.size() * objects.keypoints_each);

  if (!with_silhouette) return;
  Silhouette& silhouette = objects.instances.emplace_back();
  silhouette.polygons.resize(in.number());
  for (std::vector<double>& polygon : silhouette.polygons) polygon = take_coordinates(in);
  silhouette.runs.resize(in.number());
  if (silhouette.runs.empty()) return;
  for (std::uint32_t& run : silhouette.runs) run = static_cast<std::uint32_t>(in.number());
  silhouette.size.height = static_cast<int>(in.number());
  silhouette.size.width = static_cast<int>(in.number());
}

}  // namespace pinfeed::detail
