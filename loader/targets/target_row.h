#pragma once

#include <variant>
#include <vector>

#include "render/batching.h"
#include "render/targets/packed_masks.h"

namespace pinfeed::detail {

/// A picture that the host has finished: dense, and with the dtype and layout of its field.
struct MadePicture {
  MadePicture(PictureFormat of_field, Size own)
      : format(of_field), size(own), bytes(format.sample_bytes(size)) {}

  PictureFormat format;
  Size size;
  std::vector<std::byte> bytes;
};

/// One sample's entry in a list such as "boxes".
struct MadeArray {
  TensorSpec spec;
  std::vector<std::byte> bytes;
};

/// What a decoder thread leaves of one field of one sample. It is empty for a field that is made
/// elsewhere.
using TargetRow = std::variant<std::monostate, MadePicture, PackedMasks, MadeArray>;

}  // namespace pinfeed::detail
