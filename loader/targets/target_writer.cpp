#include "loader/targets/target_writer.h"

#include "core/text.h"
#include "loader/collate.h"

namespace pinfeed::detail {
namespace {

Tensors write_pictures(const Recipe& recipe, std::size_t number, const Job& job, Uploads& uploads) {
  const FieldSpec& field = recipe.fields[number];
  std::vector<const MadePicture*> rows;
  for (const Record& record : job.records) {
    rows.push_back(&std::get<MadePicture>(record.targets[number]));
    const int bands = rows.back()->format.channels;
    if (recipe.batching().lists() || bands == rows.front()->format.channels) continue;
    refuse_pair(recipe, job.records.front(), record,
                text("its '", field.name, "' has ", bands, " band(s)"),
                text("has ", rows.front()->format.channels));
  }
  // An enlarged companion's padding is enlarged too, so that it still lines up with the view.
  const bool is_view = field.kind == FieldSpec::Kind::raw_view;
  const int scale = is_view ? 1 : recipe.targets.companions[field.which].scale;
  const Size canvas = canvas_of(recipe, job, is_view ? field.which : 0);
  return uploads.upload(rows, recipe.batching(), {canvas.height * scale, canvas.width * scale});
}

}  // namespace

TargetWriter::TargetWriter(const Recipe& recipe, BufferPool& pool) : recipe_(recipe) {
  if (recipe.mask_fields() != 0) masks_.emplace(pool);
}

Tensors TargetWriter::write(std::size_t field, const Job& job, const Device& queue,
                            const Memory* slot, Uploads& uploads) {
  if (std::holds_alternative<MadePicture>(job.records.front().targets[field])) {
    return write_pictures(recipe_, field, job, uploads);
  }
  const bool are_instances = recipe_.fields[field].kind == FieldSpec::Kind::instances;
  const bool is_list = recipe_.is_list(recipe_.fields[field]);
  const DType dtype = are_instances ? DType::uint8 : recipe_.options.integer_dtype;
  Tensors tensors;
  if (!is_list) {
    const Size canvas = canvas_of(recipe_, job, 0);
    tensors.push_back(
        uploads.make({{std::ssize(job.records), canvas.height, canvas.width}, dtype}));
  }
  for (std::size_t row = 0; row < job.records.size(); ++row) {
    const TargetRow& made = job.records[row].targets[field];
    if (const auto* array = std::get_if<MadeArray>(&made)) {
      tensors.push_back(uploads.upload(array->spec, array->bytes));
      continue;
    }
    const auto& masks = std::get<PackedMasks>(made);
    if (is_list) {
      Shape shape{masks.size().height, masks.size().width};
      if (are_instances) shape.insert(shape.begin(), static_cast<std::int64_t>(masks.layers()));
      tensors.push_back(uploads.make({shape, dtype}));
    }
    masks_.value().write(queue, slot, masks, are_instances ? 0 : recipe_.options.mask_fill,
                         tensors.back(), is_list ? 0 : row);
  }
  return tensors;
}

}  // namespace pinfeed::detail
