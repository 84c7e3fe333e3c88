#include <pybind11/numpy.h>

#include "pinfeed/sources/concat.h"
#include "pinfeed/sources/subset.h"
#include "python/bindings/bindings.h"

namespace pinfeed::python {

void bind_combined(py::module_& module) {
  using Indices = py::array_t<std::size_t, py::array::c_style | py::array::forcecast>;
  module.def("subset", [](std::shared_ptr<Source> source, const Indices& indices) {
    return subset(std::move(source), {indices.data(), indices.data() + indices.size()});
  });
  module.def("concat", [](const std::vector<std::shared_ptr<Source>>& sources,
                          std::vector<std::string> classes) {
    return concat({sources.begin(), sources.end()}, {std::move(classes)});
  });
}

}  // namespace pinfeed::python
