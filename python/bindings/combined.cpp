#include "pinfeed/sources/concat.h"
#include "pinfeed/sources/subset.h"
#include "python/bindings/numbers.h"

namespace pinfeed::python {

void bind_combined(py::module_& module) {
  module.def("subset", [](std::shared_ptr<Source> source, const Numbers<std::size_t>& indices) {
    return subset(std::move(source), to_vector(indices));
  });
  module.def(
      "concat",
      [](const std::vector<std::shared_ptr<Source>>& sources, std::vector<std::string> classes) {
        return concat({sources.begin(), sources.end()}, {std::move(classes)});
      },
      ReleaseGil());
}

}  // namespace pinfeed::python
