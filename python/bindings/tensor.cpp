#include <pybind11/numpy.h>

#include "python/bindings/dlpack.h"

namespace pinfeed::python {
namespace {

using Pair = std::pair<int, int>;

Tensor on_host(const Tensor& tensor) {
  if (tensor.device().is_host()) return tensor;
  const WithoutGil released;
  return tensor.mirror();
}

Tensor duplicate(const Tensor& tensor, const Device& queue) {
  const WithoutGil released;
  Tensor copy(queue, tensor.spec());
  tensor.copy_to(copy);
  queue.finish();
  return copy;
}

py::array to_numpy(const Tensor& tensor) {
  const Tensor host = on_host(tensor);
  const py::object type = host.dtype() == DType::bfloat16
                              ? py::module_::import("pinfeed._frameworks").attr("numpy_bfloat16")()
                              : py::str(name_of(host.dtype()));
  Shape strides = host.spec().strides();
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(size_of(host.dtype()));
  return {py::dtype::from_args(type), host.shape(), strides, host.host().data(), py::cast(host)};
}

/// The array API has the device's type as an Enum, which need not be an int.
Pair to_dlpack_device(const std::pair<py::object, int>& device) {
  return {py::int_(py::getattr(device.first, "value", device.first)), device.second};
}

py::capsule export_dlpack(const Tensor& tensor, std::optional<std::intptr_t> stream,
                          std::optional<Pair> max_version,
                          const std::optional<std::pair<py::object, int>>& dl_device,
                          std::optional<bool> copy) {
  const Pair here = dlpack_device(tensor);
  const bool moves = dl_device && to_dlpack_device(*dl_device) != here;
  if (moves && (to_dlpack_device(*dl_device) != Pair{1, 0} || copy == false)) {
    throw py::buffer_error("a tensor is exported where it is, or as a copy on the host");
  }
  const DeviceKind kind = tensor.device().info().kind;
  // No framework takes a cl_mem, and PyTorch frees a capsule that it refuses twice.
  if (!moves && kind == DeviceKind::opencl) {
    throw py::buffer_error("an OpenCL tensor has no DLPack form: use its cl_mem, or numpy()");
  }
  const bool on_cuda = !moves && kind == DeviceKind::cuda;
  if (stream && (!on_cuda || *stream < -1 || *stream == 0)) {
    throw py::value_error(
        "stream must be None or, on CUDA, -1, 1 for the default stream, or a stream's handle");
  }
  const bool versioned = max_version && max_version->first >= 1;
  if (moves) {
    const Tensor host = on_host(tensor);
    return to_dlpack(duplicate(host, host.device()), versioned, true);
  }
  // A batch is complete when it is delivered, so the consumer's stream has nothing to wait for.
  // But its memory must not be reused while that stream reads it. -1 waives this.
  const bool has_reader = on_cuda && stream != -1;
  const Device queue =
      has_reader ? with_stream(tensor.device(), stream.value_or(0)) : tensor.device();
  const Tensor given = copy == true ? duplicate(tensor, queue) : tensor;
  if (has_reader) given.record_use(queue);
  return to_dlpack(given, versioned, copy == true);
}

std::uintptr_t address(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

}  // namespace

void bind_tensor(py::module_& module) {
  using py::literals::operator""_a;
  module.attr("DeviceType") = py::module_::import("enum").attr("IntEnum")(
      "DeviceType", py::dict("CPU"_a = 1, "CUDA"_a = 2, "OPENCL"_a = 4),
      "module"_a = "pinfeed._native");
  const py::handle device_type = module.attr("DeviceType");

  py::class_<Tensor>(module, "Tensor", "One field of a batch, where the loader put it.")
      .def_property_readonly("shape",
                             [](const Tensor& self) { return py::tuple(py::cast(self.shape())); })
      .def_property_readonly(
          "strides", [](const Tensor& self) { return py::tuple(py::cast(self.spec().strides())); })
      .def_property_readonly("dtype", [](const Tensor& self) { return name_of(self.dtype()); })
      .def_property_readonly("nbytes", [](const Tensor& self) { return self.spec().bytes(); })
      .def_property_readonly("device", [](const Tensor& self) { return self.device().info().id; })
      .def_property_readonly(
          "cl_mem", [](const Tensor& self) { return address(self.cl_buffer(Access::read_write)); })
      .def_property_readonly(
          "cl_context", [](const Tensor& self) { return address(self.device().opencl_context()); })
      .def_property_readonly(
          "cl_queue", [](const Tensor& self) { return address(self.device().opencl_queue()); })
      .def("numpy", &to_numpy, "The values, on the host. A host tensor is not copied.")
      .def(
          "record_stream",
          [](const Tensor& self, const py::object& stream) {
            const py::object handle =
                py::module_::import("pinfeed._devices").attr("stream_handle")(stream);
            self.record_use(with_stream(self.device(), handle.cast<std::uintptr_t>()));
          },
          py::arg("stream"),
          "Says that this CUDA stream reads the tensor too, so that it is not reused too soon.")
      .def("_on_host", &on_host)
      .def("__len__", [](const Tensor& self) { return self.shape().at(0); })
      .def(
          "__array__",
          [](const Tensor& self, const py::object& dtype, const py::object& copy) {
            const py::module_ numpy = py::module_::import("numpy");
            if (copy.is_none()) return numpy.attr("asarray")(to_numpy(self), dtype);
            if (!py::bool_(copy) && !self.device().is_host()) {
              throw py::value_error("a tensor on a device becomes an array only as a copy");
            }
            return numpy.attr("array")(to_numpy(self), dtype, py::arg("copy") = copy);
          },
          py::arg("dtype") = py::none(), py::arg("copy") = py::none())
      .def("__dlpack__", &export_dlpack, py::kw_only(), py::arg("stream") = py::none(),
           py::arg("max_version") = py::none(), py::arg("dl_device") = py::none(),
           py::arg("copy") = py::none())
      .def("__dlpack_device__",
           [device_type](const Tensor& self) {
             const auto [type, number] = dlpack_device(self);
             return py::make_tuple(device_type(type), number);
           })
      .def("__repr__", [](const py::object& self) {
        return py::str("<pinfeed.Tensor {0.shape} {0.dtype} on {0.device}>").format(self);
      });
}

}  // namespace pinfeed::python
