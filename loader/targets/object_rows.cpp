#include "loader/targets/object_rows.h"

#include <utility>

#include "core/text.h"
#include "pinfeed/error.h"
#include "render/targets/silhouette.h"

namespace pinfeed::detail {
namespace {

std::array<float, 4> corners_of(const BoundingBox& box) {
  return {static_cast<float>(box.left), static_cast<float>(box.top), static_cast<float>(box.right),
          static_cast<float>(box.bottom)};
}

/// By the numbers that the user gets.
std::vector<std::size_t> kept_objects(const FullPlan& plan) {
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < plan.boxes().size(); ++i) {
    const auto [left, top, right, bottom] = corners_of(plan.boxes()[i]);
    if (right - left >= 1 && bottom - top >= 1) kept.push_back(i);
  }
  return kept;
}

/// `entry` is the shape of one object's values, which `write(object, out)` gives.
template <class T, class Write>
MadeArray array_of(const FullPlan& plan, DType dtype, Shape entry, const Write& write) {
  const std::vector<std::size_t> kept = kept_objects(plan);
  const std::size_t each = TensorSpec{entry, dtype}.bytes();
  entry.insert(entry.begin(), std::ssize(kept));
  MadeArray made{{std::move(entry), dtype}, std::vector<std::byte>(kept.size() * each)};
  for (std::size_t i = 0; i < kept.size(); ++i) {
    write(kept[i], reinterpret_cast<T*>(made.bytes.data() + i * each));
  }
  return made;
}

}  // namespace

MadeArray box_row(const FullPlan& plan) {
  return array_of<float>(plan, DType::float32, {4}, [&](std::size_t object, float* out) {
    std::ranges::copy(corners_of(plan.boxes()[object]), out);
  });
}

MadeArray label_row(const FullPlan& plan, const Objects& objects, DType dtype) {
  const auto write = [&]<class T>(std::size_t object, T* out) {
    const std::int64_t label = objects.labels[object];
    if (!std::in_range<T>(label))
      throw SampleError(text("its label ", label, " does not fit int32"));
    *out = static_cast<T>(label);
  };
  return dtype == DType::int64 ? array_of<std::int64_t>(plan, dtype, {}, write)
                               : array_of<std::int32_t>(plan, dtype, {}, write);
}

MadeArray keypoint_row(const FullPlan& plan, const Objects& objects) {
  const std::span<const Keypoint> points = plan.landmarks.value().keypoints;
  const std::size_t each = objects.keypoints_each;
  const Shape entry{static_cast<std::int64_t>(each), 3};
  return array_of<float>(plan, DType::float32, entry, [&](std::size_t object, float* out) {
    for (const Keypoint& point : points.subspan(object * each, each)) {
      for (const double value : {point.x, point.y, point.visibility}) {
        *out++ = static_cast<float>(value);
      }
    }
  });
}

PackedMasks instance_row(const FullPlan& plan, const Objects& objects, Size image) {
  for (const Silhouette& silhouette : objects.instances) check_silhouette(silhouette, image);
  const std::vector<std::size_t> kept = kept_objects(plan);
  const Trail trail(plan.steps);
  PackedMasks masks(trail, kept.size());
  for (const std::size_t object : kept) {
    add_silhouette(objects.instances[object], image, trail.footprint(), masks);
  }
  return masks;
}

}  // namespace pinfeed::detail
