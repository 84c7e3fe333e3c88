#include "loader/targets/requirements.h"

#include <cfloat>
#include <cmath>

#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

void require_one_each(std::string_view what, std::size_t count, std::size_t boxes) {
  if (count != boxes) throw SampleError(text("it has ", boxes, " boxes but ", count, " ", what));
}

void require_finite(std::string_view what, std::initializer_list<double> numbers) {
  for (const double number : numbers) {
    if (!(std::fabs(number) <= FLT_MAX)) throw SampleError(text(what, " holds ", number));
  }
}

}  // namespace

Landmarks landmarks_of(const Objects& objects, const TargetSpec& spec, Size image) {
  if (objects.image_size.value_or(image) != image) {
    const Size stated = objects.image_size.value_or(image);
    const bool is_turned = stated == Size(image.width, image.height);
    throw SampleError(text("its annotations are for an image ", describe(stated), ", but it is ",
                           describe(image),
                           is_turned ? "; they may have been made with the other setting of "
                                       "exif_orientation"
                                     : ""));
  }
  const std::size_t count = objects.boxes.size();
  if (spec.box_labels) require_one_each("box labels", objects.labels.size(), count);
  if (spec.instances) require_one_each("instances", objects.instances.size(), count);
  if (spec.keypoints && objects.keypoints.size() != count * objects.keypoints_each) {
    throw SampleError(text("it has ", objects.keypoints.size(), " keypoints, and not ",
                           objects.keypoints_each, " for each of its ", count, " boxes"));
  }

  Landmarks landmarks{objects.boxes, objects.keypoints};
  const double across = objects.relative ? image.width : 1;
  const double down = objects.relative ? image.height : 1;
  for (BoundingBox& box : landmarks.boxes) {
    box = {box.left * across, box.top * down, box.right * across, box.bottom * down};
    require_finite("a box", {box.left, box.top, box.right, box.bottom});
  }
  for (Keypoint& point : landmarks.keypoints) {
    point = {point.x * across, point.y * down, point.visibility};
    require_finite("a keypoint", {point.x, point.y, point.visibility});
  }
  return landmarks;
}

const Sample& companion_of(const Sample& sample, std::size_t number) {
  if (number >= sample.companions.size()) throw SampleError("the source gave no file for it");
  return sample.companions[number];
}

void require_companion_size(const CompanionSpec& spec, Size companion, Size image) {
  if (companion.height == std::int64_t{image.height} * spec.scale &&
      companion.width == std::int64_t{image.width} * spec.scale) {
    return;
  }
  const int ratio = companion.height / image.height;
  const bool is_multiple = spec.kind == CompanionSpec::Kind::images &&
                           companion.height == image.height * ratio &&
                           companion.width == std::int64_t{image.width} * ratio;
  throw SampleError(text("it is ", describe(companion), ", but the image is ", describe(image),
                         spec.scale == 1 ? "" : text(" and the scale is ", spec.scale),
                         is_multiple ? text("; give Images the scale ", ratio) : ""));
}

void about_companion(const CompanionSpec& spec, const std::function<void()>& work) try {
  work();
} catch (const SampleError& error) {
  throw SampleError(text("its '", spec.name, "': ", error.reason()));
}

}  // namespace pinfeed::detail
