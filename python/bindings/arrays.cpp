#include "sources/tables/arrays.h"

#include <pybind11/numpy.h>

#include <cstring>

#include "python/bindings/gil.h"

namespace pinfeed::python {
namespace {

/// Reads an array of T, with one axis or two, where it lies. It needs no GIL.
template <class T>
detail::LabelOf labels_in_place(const py::array& array) {
  const auto* data = static_cast<const char*>(array.data());
  const bool has_rows = array.ndim() == 2;
  const py::ssize_t width = has_rows ? array.shape(1) : 1;
  const std::array strides{array.strides(0), has_rows ? array.strides(1) : 0};
  return [=, owner = SharedObject(array)](std::size_t index) -> Value {
    const auto element = [&](py::ssize_t column) {
      T value;
      std::memcpy(&value, data + static_cast<py::ssize_t>(index) * strides[0] + column * strides[1],
                  sizeof value);
      return value;
    };
    using Scalar = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    if (!has_rows) return static_cast<Scalar>(element(0));
    std::vector<float> row(width);
    for (py::ssize_t i = 0; i < width; ++i) row[i] = static_cast<float>(element(i));
    return row;
  };
}

/// An array of any type but these is converted once.
template <class... Types>
detail::LabelOf labels_among(const py::array& array) {
  detail::LabelOf found;
  ((found = array.dtype().equal(py::dtype::of<Types>()) ? labels_in_place<Types>(array) : found),
   ...);
  if (found) return found;
  if (array.dtype().kind() == 'f') return labels_in_place<double>(py::array_t<double>(array));
  return labels_in_place<std::int64_t>(py::array_t<std::int64_t>(array));
}

/// `images` is uint8 and NHWC. `labels` is None, a list of names as bytes, or an array of numbers
/// with one or two axes.
std::shared_ptr<Source> arrays_of(const py::array& images, const py::object& labels,
                                  std::vector<std::string> classes) {
  const ImageArray pixels{
      .data = static_cast<const std::uint8_t*>(images.data()),
      .count = static_cast<std::size_t>(images.shape(0)),
      .size = {static_cast<int>(images.shape(1)), static_cast<int>(images.shape(2))},
      .channels = static_cast<int>(images.shape(3)),
      .strides = {{images.strides(0), images.strides(1), images.strides(2), images.strides(3)}},
      .owner = std::make_shared<SharedObject>(images)};
  if (labels.is_none()) return arrays(pixels, {{}, std::move(classes)});
  if (py::isinstance<py::list>(labels)) {
    return arrays(pixels, {labels.cast<std::vector<std::string>>(), std::move(classes)});
  }
  const py::array numbers(labels);
  return detail::arrays(
      pixels,
      labels_among<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                   std::uint32_t, std::int64_t, std::uint64_t, float, double>(numbers),
      numbers.shape(0), std::move(classes));
}

}  // namespace

void bind_arrays(py::module_& module) { module.def("arrays", &arrays_of); }

}  // namespace pinfeed::python
