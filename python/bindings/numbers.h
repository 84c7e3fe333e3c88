#pragma once

#include <pybind11/numpy.h>

#include <vector>

#include "python/bindings/bindings.h"

namespace pinfeed::python {

/// Takes any array, and converts it if need be.
template <class T>
using Numbers = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::vector<T> to_vector(const Numbers<T>& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

}  // namespace pinfeed::python
