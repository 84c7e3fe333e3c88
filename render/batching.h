// How pictures that may differ in size become the tensors of one field.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pinfeed/tensor.h"

namespace pinfeed::detail {

/// A field's one tensor, or under Unequal::list a tensor for each row.
using Tensors = std::vector<Tensor>;

struct Batching {
  Unequal unequal = Unequal::raise;
  int pad_multiple = 1;

  bool pads() const { return unequal == Unequal::pad; }
  bool lists() const { return unequal == Unequal::list; }
  /// The size that has room for each of `rows`, with the batch's padding. Throws SampleError if a
  /// padded row would have too many pixels.
  Size canvas_for(std::span<const Size> rows) const;
};

/// How a picture's values lie in memory.
struct PictureFormat {
  DType dtype;
  Layout layout;
  int channels;

  bool planar() const { return layout == Layout::nchw; }
  std::size_t sample_bytes(Size size) const { return size.area() * channels * size_of(dtype); }
  /// Describes a tensor of `samples` pictures. Without `samples`, the tensor is one picture and has
  /// no axis for the batch.
  TensorSpec spec(std::optional<std::size_t> samples, Size size) const;
  /// Zeroes all of a sample of size `canvas` that lies below or to the right of `picture`.
  void clear_padding(Size picture, Size canvas, std::byte* sample) const;
  /// Copies a dense picture to the top left of a zeroed sample of size `canvas`.
  std::vector<std::byte> padded(std::span<const std::byte> dense, Size picture, Size canvas) const;
};

}  // namespace pinfeed::detail
