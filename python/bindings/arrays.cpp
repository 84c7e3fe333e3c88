#include "pinfeed/sources/arrays.h"

#include "python/bindings/gil.h"
#include "python/bindings/numbers.h"

namespace pinfeed::python {
namespace {

/// Takes None, a list of names as bytes, or an array of numbers with one or two axes.
decltype(ArraysOptions::labels) array_labels(const py::object& labels) {
  if (labels.is_none()) return {};
  if (py::isinstance<py::list>(labels)) return labels.cast<std::vector<std::string>>();
  const py::array array(labels);
  if (array.ndim() == 1) {
    if (array.dtype().kind() == 'f') return to_vector<double>(labels);
    return to_vector<std::int64_t>(labels);
  }
  const Numbers<float> numbers(labels);
  std::vector<std::vector<float>> rows;
  for (py::ssize_t i = 0; i < numbers.shape(0); ++i) {
    const float* row = numbers.data() + i * numbers.shape(1);
    rows.emplace_back(row, row + numbers.shape(1));
  }
  return rows;
}

/// `images` is uint8 and NHWC.
std::shared_ptr<Source> arrays_of(const py::array& images, const py::object& labels,
                                  std::vector<std::string> classes) {
  return arrays(
      {.data = static_cast<const std::uint8_t*>(images.data()),
       .count = static_cast<std::size_t>(images.shape(0)),
       .size = {static_cast<int>(images.shape(1)), static_cast<int>(images.shape(2))},
       .channels = static_cast<int>(images.shape(3)),
       .strides = {{images.strides(0), images.strides(1), images.strides(2), images.strides(3)}},
       .owner = std::make_shared<SharedObject>(images)},
      {array_labels(labels), std::move(classes)});
}

}  // namespace

void bind_arrays(py::module_& module) { module.def("arrays", &arrays_of); }

}  // namespace pinfeed::python
