#pragma once

#include "core/high_water.h"
#include "decoders/values/value_image.h"
#include "loader/recipe/recipe.h"
#include "loader/targets/target_row.h"
#include "render/targets/plane_renderer.h"

namespace pinfeed::detail {

/// Takes a planned sample's targets as far as the host takes them, and under Color::raw its views
/// too. It holds one thread's working memory.
class TargetMaker {
 public:
  explicit TargetMaker(const Recipe& recipe) : recipe_(recipe) {}

  /// A row for each of the recipe's fields. Throws SampleError.
  std::vector<TargetRow> make(const Sample& sample, const PlannedSample& planned);

 private:
  TargetRow make_field(const FieldSpec& field, const Sample& sample, const PlannedSample& planned);
  TargetRow make_companion(const CompanionSpec& spec, const Sample& file,
                           const PlannedSample& planned);
  PackedMasks pack_mask(const ValueImage& mask, const FullPlan& plan);
  /// Without `view` the values are left in the file's units, one band after another.
  MadePicture make_planes(const ValueImage& image, std::span<const Step> steps, const View* view);

  struct Memory {
    Renderer renderer;
    ValueBuffers buffers;
    std::vector<float> bands;
    PlaneRenderer planes;
  };

  const Recipe& recipe_;
  Memory memory_;
  HighWater high_water_;
};

}  // namespace pinfeed::detail
