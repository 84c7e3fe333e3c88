// What pinfeed.torch needs to have recorded plans carried out.
#include <pybind11/stl.h>

#include <cstring>

#include "decoders/look_over.h"
#include "loader/recording/recorded_source.h"
#include "pinfeed/graph.h"
#include "pinfeed/loader.h"
#include "plan/recorded.h"
#include "python/bindings/bindings.h"
#include "python/bindings/gil.h"

namespace pinfeed::python {
namespace {

using detail::RecordedSource;

/// The object's memory stays where it is for as long as the object lives.
detail::Bytes bytes_of(const py::buffer& object) {
  const py::buffer_info buffer = object.request();
  return {static_cast<const std::uint8_t*>(buffer.ptr),
          static_cast<std::size_t>(buffer.size * buffer.itemsize)};
}

void add_epoch(RecordedSource& source, Loader& loader, std::uint64_t epoch, const py::tuple& files,
               const py::buffer& plans, std::vector<std::size_t> batch_sizes) {
  detail::Recording recording;
  for (const py::handle file : files) recording.files.push_back(bytes_of(file.cast<py::buffer>()));
  const detail::Bytes numbers = bytes_of(plans);
  recording.plans.resize(numbers.size() / sizeof(double));
  std::memcpy(recording.plans.data(), numbers.data(), recording.plans.size() * sizeof(double));
  recording.owner = std::make_shared<SharedObject>(files);
  const WithoutGil released;
  loader.set_order(epoch, {source.add(epoch, std::move(recording)), std::move(batch_sizes)});
}

}  // namespace

void bind_recorded(py::module_& module) {
  using Step = detail::RecordedStep;
  py::enum_<Step>(module, "RecordedStep")
      .value("crop", Step::crop)
      .value("resize", Step::resize)
      .value("flip_horizontally", Step::flip_horizontally)
      .value("flip_vertically", Step::flip_vertically)
      .value("pad", Step::pad)
      .value("affine", Step::affine)
      .value("perspective", Step::perspective)
      .value("brightness", Step::brightness)
      .value("contrast", Step::contrast)
      .value("saturation", Step::saturation)
      .value("sharpness", Step::sharpness)
      .value("hue", Step::hue)
      .value("gray", Step::gray)
      .value("autocontrast", Step::autocontrast)
      .value("equalize", Step::equalize)
      .value("permute", Step::permute)
      .value("look_up", Step::look_up)
      .value("pillow_blur", Step::pillow_blur)
      .value("gaussian_blur", Step::gaussian_blur);
  module.def("look_over", [](const py::buffer& file) -> std::optional<std::pair<int, int>> {
    const std::optional<Size> size = detail::look_over(bytes_of(file));
    return size ? std::optional(std::pair(size->width, size->height)) : std::nullopt;
  });
  module.def("recorded_view", [](int width, int height, std::vector<float> values) {
    return Operator(detail::RecordedView{{height, width}, std::move(values)});
  });
  py::class_<RecordedSource, Source, std::shared_ptr<RecordedSource>>(module, "RecordedSource",
                                                                      py::multiple_inheritance())
      .def(py::init<std::size_t, std::size_t, bool>())
      .def("add_epoch", &add_epoch)
      .def("forget", &RecordedSource::forget);
}

}  // namespace pinfeed::python
