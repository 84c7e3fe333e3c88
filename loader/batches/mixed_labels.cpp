#include "loader/batches/mixed_labels.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/text.h"
#include "pinfeed/error.h"
#include "plan/steps.h"

namespace pinfeed::detail {

Mixing label_mixing_for(Mixing mixing, const Source& source) {
  Sample first;
  try {
    source.read(0, first);
  } catch (const SampleError&) {  // it is reported in its turn
  }
  const auto label = first.columns.find("label");
  if (label != first.columns.end()) {
    if (std::holds_alternative<std::vector<float>>(label->second)) return mixing;
    if (!std::holds_alternative<std::int64_t>(label->second)) {
      throw std::invalid_argument("MixUp and CutMix need labels that are class ids or vectors");
    }
  }
  if (mixing.num_classes) {
    if (std::cmp_less(*mixing.num_classes, source.classes().size())) {
      throw std::invalid_argument(text("MixUp and CutMix: num_classes is ", *mixing.num_classes,
                                       ", and the source has ", source.classes().size(),
                                       " classes"));
    }
    return mixing;
  }
  constexpr std::size_t kMostClasses = 1 << 24;
  const std::size_t count = source.class_count();
  if (count < 1 || count > kMostClasses) {
    throw std::invalid_argument("MixUp and CutMix need num_classes: the source does not know it");
  }
  mixing.num_classes = static_cast<int>(count);
  return mixing;
}

std::size_t mixed_width(const Mixing& mixing, const Value& label) {
  if (const auto* row = std::get_if<std::vector<float>>(&label)) {
    if (!mixing.num_classes || std::cmp_equal(row->size(), *mixing.num_classes)) return row->size();
    throw SampleError(
        text("its label has ", row->size(), " values, and num_classes is ", *mixing.num_classes));
  }
  const auto* id = std::get_if<std::int64_t>(&label);
  if (id == nullptr || !mixing.num_classes)
    throw SampleError("its label is of a kind that cannot be mixed");
  if (*id < 0 || *id >= *mixing.num_classes) {
    throw SampleError(text("its label is ", *id, ", and num_classes is ", *mixing.num_classes));
  }
  return *mixing.num_classes;
}

void mix_labels(const Mixing& mixing, const Value& own, const Value& other, double own_share,
                std::span<float> row) {
  const double floor = mixing.label_smoothing / static_cast<double>(row.size());
  const auto weight = [&](const Value& label, std::size_t i) {
    const auto* id = std::get_if<std::int64_t>(&label);
    const double given = id != nullptr ? static_cast<float>(std::cmp_equal(*id, i))
                                       : std::get<std::vector<float>>(label)[i];
    return static_cast<float>(given * (1 - mixing.label_smoothing) + floor);
  };
  const kernel::Mix mix = weights_for(own_share);
  const auto fill = [&](std::size_t i) {
    row[i] = kernel::weighted(mix, weight(own, i), weight(other, i));
  };
  if (std::holds_alternative<std::int64_t>(own) && std::holds_alternative<std::int64_t>(other)) {
    std::ranges::fill(row,
                      kernel::weighted(mix, static_cast<float>(floor), static_cast<float>(floor)));
    fill(std::get<std::int64_t>(own));
    fill(std::get<std::int64_t>(other));
  } else {
    for (std::size_t i = 0; i < row.size(); ++i) fill(i);
  }
}

}  // namespace pinfeed::detail
