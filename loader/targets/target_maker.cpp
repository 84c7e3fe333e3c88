#include "loader/targets/target_maker.h"

#include <cstring>

#include "core/finally.h"
#include "core/text.h"
#include "loader/targets/object_rows.h"
#include "loader/targets/requirements.h"
#include "pinfeed/error.h"
#include "plan/enlarged.h"
#include "render/host/compose.h"

namespace pinfeed::detail {
namespace {

float for_band(const std::vector<double>& values, int band, int bands) {
  if (values.size() != 1 && std::cmp_not_equal(values.size(), bands)) {
    throw SampleError(
        text("it has ", bands, " band(s), but Normalize has ", values.size(), " values"));
  }
  return static_cast<float>(values[values.size() == 1 ? 0 : band]);
}

void write_band(std::span<const float> values, int band, const View* view, MadePicture& picture) {
  const PictureFormat& format = picture.format;
  const std::size_t step = format.planar() ? 1 : format.channels;
  float* out =
      reinterpret_cast<float*>(picture.bytes.data()) + band * (format.planar() ? values.size() : 1);
  float mean = 0;
  float std = 1;
  if (view != nullptr && view->outline.normalization) {
    mean = for_band(view->outline.normalization->mean, band, format.channels);
    std = for_band(view->outline.normalization->std, band, format.channels);
  }
  for (std::size_t i = 0; i < values.size(); ++i) out[i * step] = (values[i] - mean) / std;
}

}  // namespace

std::vector<TargetRow> TargetMaker::make(const Sample& sample, const PlannedSample& planned) {
  const Finally done([&] {
    memory_.renderer.end_sample();
    if (high_water_.exceeds_need(planned.image.area() * sizeof(float))) memory_ = {};
  });
  std::vector<TargetRow> rows;
  rows.reserve(recipe_.fields.size());
  for (const FieldSpec& field : recipe_.fields) rows.push_back(make_field(field, sample, planned));
  return rows;
}

TargetRow TargetMaker::make_field(const FieldSpec& field, const Sample& sample,
                                  const PlannedSample& planned) {
  using Kind = FieldSpec::Kind;
  const FullPlan& first = planned.views.front();
  switch (field.kind) {
    case Kind::raw_view:
      return make_planes(ValueImage(sample.bytes, recipe_.decoding, sample.raw),
                         planned.views[field.which].steps, &recipe_.views[field.which]);
    case Kind::companion: {
      const CompanionSpec& spec = recipe_.targets.companions[field.which];
      TargetRow row;
      about_companion(
          spec, [&] { row = make_companion(spec, companion_of(sample, field.which), planned); });
      return row;
    }
    case Kind::boxes:
      return box_row(first);
    case Kind::box_labels:
      return label_row(first, sample.objects, recipe_.options.integer_dtype);
    case Kind::instances:
      return instance_row(first, sample.objects, planned.image);
    case Kind::keypoints:
      return keypoint_row(first, sample.objects);
    default:
      return {};
  }
}

TargetRow TargetMaker::make_companion(const CompanionSpec& spec, const Sample& file,
                                      const PlannedSample& planned) {
  const FullPlan& first = planned.views.front();
  const bool is_like_view = spec.kind == CompanionSpec::Kind::images;
  if (is_like_view && !recipe_.is_raw()) {
    const EncodedImage image(file.bytes, recipe_.decoding, file.raw);
    require_companion_size(spec, image.size(), planned.image);
    const EnlargedPlan plan(first.steps, first.finish, spec.scale);
    memory_.renderer.decode(image, first_footprint(plan.steps), recipe_.channels() == 1);
    const Layer layer{memory_.renderer.render(plan.steps), plan.finish};
    MadePicture picture(recipe_.formats.front(), plan.size());
    compose(recipe_.formats.front(), layer, layer, picture.size, picture.bytes.data());
    return picture;
  }
  const ValueImage image(file.bytes, recipe_.decoding, file.raw);
  require_companion_size(spec, image.size(), planned.image);
  if (spec.kind == CompanionSpec::Kind::masks) return pack_mask(image, first);
  return make_planes(image, EnlargedPlan(first.steps, {}, spec.scale).steps,
                     is_like_view ? &recipe_.views.front() : nullptr);
}

PackedMasks TargetMaker::pack_mask(const ValueImage& mask, const FullPlan& plan) {
  const Trail trail(plan.steps);
  const MaskView part = mask.decode_mask(trail.footprint(), memory_.buffers);
  PackedMasks packed(trail, 1);
  std::uint8_t* out = packed.add_layer(trail.footprint(), part.value_bytes);
  const std::size_t line_bytes = Size(part.value_bytes, part.size.width).area();
  for (int y = 0; y < part.size.height; ++y, out += line_bytes) {
    std::memcpy(out, part.data + y * part.stride, line_bytes);
  }
  return packed;
}

MadePicture TargetMaker::make_planes(const ValueImage& image, std::span<const Step> steps,
                                     const View* view) {
  const Rect region = first_footprint(steps);
  const std::size_t area = region.size().area();
  memory_.bands.resize(std::max(memory_.bands.size(), area * image.bands()));
  image.decode_planes(region, memory_.buffers, memory_.bands.data());
  check_area(steps.back().output());
  const Layout layout = view != nullptr ? recipe_.options.layout : Layout::nchw;
  MadePicture picture({DType::float32, layout, image.bands()}, steps.back().output());
  for (int band = 0; band < image.bands(); ++band) {
    write_band(memory_.planes.render(steps, &memory_.bands[band * area], region), band, view,
               picture);
  }
  return picture;
}

}  // namespace pinfeed::detail
