#include "loader/check/target_checker.h"

#include <cstring>

#include "core/text.h"
#include "loader/targets/requirements.h"
#include "render/targets/silhouette.h"

namespace pinfeed::detail {
namespace {

/// It counts run by run, because neighbouring pixels are mostly of one class.
template <class T>
void count_classes(const MaskView& mask, std::map<std::int64_t, std::uint64_t>& pixels) {
  std::vector<T> line(mask.size.width);
  for (int y = 0; y < mask.size.height; ++y) {
    std::memcpy(line.data(), mask.data + y * mask.stride, line.size() * sizeof(T));
    for (auto run = line.begin(); run != line.end();) {
      const auto end = std::find_if(run, line.end(), [&](T value) { return value != *run; });
      pixels[*run] += end - run;
      run = end;
    }
  }
}

void doubt_boxes(const std::vector<BoundingBox>& boxes, Size image,
                 std::vector<std::string>& doubts) {
  constexpr double kRounding = 0.5;  // labelling tools overshoot an edge by less than this
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const auto [left, top, right, bottom] = boxes[i];
    const auto doubt = [&, &box = boxes[i]](const std::string& what) {
      doubts.push_back(text("box ", i, " (", box.left, ", ", box.top, ", ", box.right, ", ",
                            box.bottom, ") ", what));
    };
    if (right - left < 1 || bottom - top < 1) {
      doubt("has a side under 1 pixel");
    } else if (right <= 0 || bottom <= 0 || left >= image.width || top >= image.height) {
      doubt("is wholly outside the image, which is " + describe(image));
    } else if (std::min({left, top, image.width - right, image.height - bottom}) < -kRounding) {
      doubt("is partly outside the image, which is " + describe(image));
    }
  }
}

}  // namespace

TargetFindings TargetChecker::examine(const Sample& sample, Size image, const TargetSpec& spec,
                                      const CheckOptions& options) {
  TargetFindings found;
  for (std::size_t i = 0; i < spec.companions.size(); ++i) {
    about_companion(spec.companions[i], [&] {
      examine_companion(companion_of(sample, i), image, spec.companions[i], options, found);
    });
  }
  doubt_boxes(landmarks_of(sample.objects, spec, image).boxes, image, found.doubts);
  for (const Silhouette& silhouette : sample.objects.instances) check_silhouette(silhouette, image);
  return found;
}

void TargetChecker::examine_companion(const Sample& file, Size image, const CompanionSpec& spec,
                                      const CheckOptions& options, TargetFindings& found) {
  if (spec.kind == CompanionSpec::Kind::images && !options.raw) {
    const EncodedImage picture(file.bytes, options.decoding, file.raw);
    require_companion_size(spec, picture.size(), image);
    picture.decode(Rect::of(picture.size()), pixels_);
    return;
  }
  const ValueImage values(file.bytes, options.decoding, file.raw);
  require_companion_size(spec, values.size(), image);
  if (spec.kind != CompanionSpec::Kind::masks) return decode_planes(values);
  const MaskView mask = values.decode_mask(Rect::of(image), values_);
  auto& pixels = found.mask_pixels[spec.name];
  if (mask.value_bytes == 1) count_classes<std::uint8_t>(mask, pixels);
  if (mask.value_bytes == 2) count_classes<std::uint16_t>(mask, pixels);
  if (mask.value_bytes == 4) count_classes<std::int32_t>(mask, pixels);
}

void TargetChecker::decode_planes(const ValueImage& image) {
  planes_.resize(image.size().area() * image.bands());
  image.decode_planes(Rect::of(image.size()), values_, planes_.data());
}

}  // namespace pinfeed::detail
