#include "loader/batches/collate.h"

#include <algorithm>

#include "core/text.h"
#include "loader/batches/mixed_labels.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

using FieldValue = decltype(Batch::Field::value);

/// A tensor with a row of shape `row` for each sample, which `fill(sample, row)` writes.
template <class T, class Fill>
Tensor gather(const Job& job, BufferPool& pool, DType dtype, Shape row, const Fill& fill) {
  const std::size_t width = TensorSpec{row, dtype}.bytes() / sizeof(T);
  row.insert(row.begin(), std::ssize(job.records));
  Tensor tensor(pool, {std::move(row), dtype});
  T* rows = tensor.host_as<T>(Access::write).data();
  for (std::size_t i = 0; i < job.span.size; ++i) fill(i, rows + i * width);
  return tensor;
}

template <class Get>
Tensor gather_integers(const Recipe& recipe, const Job& job, BufferPool& pool, const Get& get) {
  if (recipe.options.integer_dtype == DType::int64) {
    return gather<std::int64_t>(job, pool, DType::int64, {},
                                [&](std::size_t i, std::int64_t* out) { *out = get(i); });
  }
  return gather<std::int32_t>(job, pool, DType::int32, {}, [&](std::size_t i, std::int32_t* out) {
    *out = static_cast<std::int32_t>(get(i));
    if (*out == get(i)) return;
    const std::size_t index = job.records[i].index;
    throw SampleError(static_cast<std::int64_t>(index), recipe.source->name(index),
                      text("its value ", get(i), " does not fit int32"));
  });
}

FieldValue collate_column(const Recipe& recipe, std::size_t column, const Job& job,
                          BufferPool& pool) {
  const auto value = [&](std::size_t i) -> const Value& { return job.records[i].columns[column]; };
  const auto* row = std::get_if<std::vector<float>>(&value(0));
  for (std::size_t i = 1; i < job.span.size; ++i) {
    if (value(i).index() != value(0).index() ||
        (row != nullptr && std::get<std::vector<float>>(value(i)).size() != row->size())) {
      refuse_pair(recipe, job.records[0], job.records[i],
                  text("its '", recipe.columns[column], "' is ", kind_of(value(i))),
                  "has " + kind_of(value(0)));
    }
  }
  if (row != nullptr) {
    return gather<float>(job, pool, DType::float32, {std::ssize(*row)},
                         [&](std::size_t i, float* out) {
                           std::ranges::copy(std::get<std::vector<float>>(value(i)), out);
                         });
  }
  if (std::holds_alternative<double>(value(0))) {
    return gather<float>(job, pool, DType::float32, {}, [&](std::size_t i, float* out) {
      *out = static_cast<float>(std::get<double>(value(i)));
    });
  }
  if (std::holds_alternative<std::int64_t>(value(0))) {
    return gather_integers(recipe, job, pool,
                           [&](std::size_t i) { return std::get<std::int64_t>(value(i)); });
  }
  std::vector<std::string> texts(job.span.size);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = std::get<std::string>(value(i));
  return texts;
}

Tensor collate_mixed(const Recipe& recipe, std::size_t column, const Job& job, BufferPool& pool) {
  const Mixing& mixing = recipe.label_mixing.value();
  const auto label = [&](std::size_t i) -> const Value& { return job.records[i].columns[column]; };
  const std::size_t width = mixed_width(mixing, label(0));
  for (std::size_t i = 1; i < job.span.size; ++i) {
    if (mixed_width(mixing, label(i)) == width) continue;
    refuse_pair(recipe, job.records[0], job.records[i], "its label is " + kind_of(label(i)),
                "has " + kind_of(label(0)));
  }
  return gather<float>(
      job, pool, DType::float32, {static_cast<std::int64_t>(width)},
      [&](std::size_t i, float* out) {
        mix_labels(mixing, label(i), label(job.span.before(i)),
                   job.records[i].planned.views[recipe.mixed_view.value()].finish.own_share,
                   {out, width});
      });
}

FieldValue collate_value(const Recipe& recipe, const FieldSpec& field, const Job& job,
                         BufferPool& pool) {
  switch (field.kind) {
    case FieldSpec::Kind::index:
      return gather_integers(recipe, job, pool, [&](std::size_t i) {
        return static_cast<std::int64_t>(job.records[i].index);
      });
    case FieldSpec::Kind::valid:
      return gather<bool>(job, pool, DType::boolean, {}, [&](std::size_t i, bool* out) {
        *out = !job.span.order->is_padding(job.span.position(i)) && job.records[i].replaced.empty();
      });
    case FieldSpec::Kind::crop:
      return gather<std::int32_t>(job, pool, DType::int32, {4}, [&](std::size_t i, auto* out) {
        const Rect crop = job.records[i].planned.views.front().region();
        std::ranges::copy(std::array{crop.x, crop.y, crop.width, crop.height}, out);
      });
    case FieldSpec::Kind::size:
      return gather<std::int32_t>(job, pool, DType::int32, {2}, [&](std::size_t i, auto* out) {
        const Size size = job.records[i].planned.views.front().size();
        std::ranges::copy(std::array{size.height, size.width}, out);
      });
    case FieldSpec::Kind::transform:
      return gather<float>(job, pool, DType::float32, {3, 3}, [&](std::size_t i, float* out) {
        for (const double value : job.records[i].planned.views.front().landmarks.value().transform)
          *out++ = static_cast<float>(value);
      });
    case FieldSpec::Kind::name: {
      std::vector<std::string> names;
      names.reserve(job.span.size);
      for (const Record& record : job.records) names.push_back(recipe.source->name(record.index));
      return names;
    }
    case FieldSpec::Kind::mixed_label:
      return collate_mixed(recipe, field.which, job, pool);
    default:
      return collate_column(recipe, field.which, job, pool);
  }
}

}  // namespace

void refuse_pair(const Recipe& recipe, const Record& first, const Record& odd,
                 const std::string& odd_is, const std::string& first_is) {
  throw SampleError(
      static_cast<std::int64_t>(odd.index), recipe.source->name(odd.index),
      text(odd_is, ", but ", recipe.source->name(first.index), " in the same batch ", first_is));
}

std::vector<Size> sizes_of(const Job& job, std::size_t view) {
  std::vector<Size> sizes;
  sizes.reserve(job.records.size());
  for (const Record& record : job.records) sizes.push_back(record.planned.views[view].size());
  return sizes;
}

Size canvas_of(const Recipe& recipe, const Job& job, std::size_t view) {
  return recipe.batching().canvas_for(sizes_of(job, view));
}

void check_records(const Recipe& recipe, const Job& job) {
  for (const Record& record : job.records) {
    if (record.error) std::rethrow_exception(record.error);
  }
  if (recipe.options.unequal != Unequal::raise) return;
  const Record& first = job.records.front();
  for (const Record& record : job.records) {
    const auto [odd, usual] = std::ranges::mismatch(record.planned.views, first.planned.views, {},
                                                    &FullPlan::size, &FullPlan::size);
    if (odd == record.planned.views.end()) continue;
    refuse_pair(recipe, first, record, "it is " + describe(odd->size()),
                text("is ", describe(usual->size()),
                     "; add an operator that fixes the size, such as CenterCrop, or set "
                     "unequal to 'pad' or 'list'"));
  }
}

Batch::Field collate(const Recipe& recipe, const FieldSpec& field, const Job& job,
                     BufferPool& host_pool) {
  return {field.name, collate_value(recipe, field, job, host_pool)};
}

}  // namespace pinfeed::detail
