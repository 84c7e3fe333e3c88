#include "render/targets/packed_masks.h"

#include <cstring>

#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t words_before_layer(std::size_t layer) {
  return (sizeof(kernel::MaskHead) + layer * sizeof(kernel::MaskLayer)) / sizeof(int);
}

}  // namespace

PackedMasks::PackedMasks(const Trail& trail, std::size_t layers) : size_(trail.result()) {
  constexpr std::size_t kMostLayers = 65535;  // the most rows that a CUDA grid has
  if (layers > kMostLayers) {
    throw SampleError(text("it has ", layers, " instances, and the limit is ", kMostLayers));
  }
  words_.resize(words_before_layer(layers));
  const kernel::MaskHead head{size_.width, size_.height, static_cast<std::uint32_t>(bytes().size()),
                              trail.hop_count()};
  std::memcpy(words_.data(), &head, sizeof head);
  words_.insert(words_.end(), trail.words().begin(), trail.words().end());
}

std::uint8_t* PackedMasks::add_layer(Rect window, int value_bytes) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 31;
  const std::size_t start = bytes().size();
  const std::size_t end = start + window.size().area() * value_bytes;
  if (end > kMostBytes) throw SampleError(text("its masks take more than ", mebibytes(kMostBytes)));
  const kernel::MaskLayer layer{{window.x, window.y, window.width, window.height},
                                static_cast<std::uint32_t>(start),
                                static_cast<std::uint32_t>(value_bytes)};
  std::memcpy(&words_[words_before_layer(layers_++)], &layer, sizeof layer);
  words_.resize(divide_up(end, sizeof(int)));
  return reinterpret_cast<std::uint8_t*>(words_.data()) + start;
}

}  // namespace pinfeed::detail
