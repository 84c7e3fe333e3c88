#pragma once

#include <utility>

#include "pinfeed/tensor.h"
#include "python/bindings/bindings.h"

namespace pinfeed::python {

/// DLPack's device type and number.
std::pair<int, int> dlpack_device(const Tensor& tensor);
/// A capsule that keeps the tensor alive, of the versioned kind or the older one.
py::capsule to_dlpack(const Tensor& tensor, bool versioned, bool is_copy);

}  // namespace pinfeed::python
