#include "loader/targets/target_writer.h"

#include "core/text.h"
#include "loader/batches/collate.h"

namespace pinfeed::detail {
namespace {

template <class Row>
std::vector<const Row*> rows_of(const Job& job, std::size_t field) {
  std::vector<const Row*> rows;
  rows.reserve(job.records.size());
  for (const Record& record : job.records) rows.push_back(&std::get<Row>(record.targets[field]));
  return rows;
}

Tensors write_pictures(const Recipe& recipe, std::size_t number, const Job& job, Uploads& uploads) {
  const FieldSpec& field = recipe.fields[number];
  const auto rows = rows_of<MadePicture>(job, number);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const int bands = rows[row]->format.channels;
    if (recipe.batching().lists() || bands == rows.front()->format.channels) continue;
    refuse_pair(recipe, job.records.front(), job.records[row],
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
  const TargetRow& first = job.records.front().targets[field];
  if (std::holds_alternative<MadePicture>(first))
    return write_pictures(recipe_, field, job, uploads);
  if (std::holds_alternative<MadeArray>(first))
    return uploads.upload(rows_of<MadeArray>(job, field));

  const auto rows = rows_of<PackedMasks>(job, field);
  const bool are_instances = recipe_.fields[field].kind == FieldSpec::Kind::instances;
  const bool is_list = recipe_.is_list(recipe_.fields[field]);
  const DType dtype = are_instances ? DType::uint8 : recipe_.options.integer_dtype;
  Tensors tensors;
  if (is_list) {
    std::vector<TensorSpec> specs;
    for (const PackedMasks* masks : rows) {
      Shape shape{masks->size().height, masks->size().width};
      if (are_instances) shape.insert(shape.begin(), static_cast<std::int64_t>(masks->layers()));
      specs.push_back({shape, dtype});
    }
    tensors = uploads.make_list(specs);
  } else {
    const Size canvas = canvas_of(recipe_, job, 0);
    tensors = {uploads.make({{std::ssize(rows), canvas.height, canvas.width}, dtype})};
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    masks_.value().write(queue, slot, *rows[row], are_instances ? 0 : recipe_.options.mask_fill,
                         tensors[is_list ? row : 0], is_list ? 0 : row);
  }
  return tensors;
}

}  // namespace pinfeed::detail
