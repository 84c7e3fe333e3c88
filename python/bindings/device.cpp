#include "pinfeed/device.h"

#include "core/system/local_ranks.h"
#include "device/choice.h"
#include "pinfeed/loader.h"
#include "python/bindings/bindings.h"

namespace pinfeed::python {

Device with_stream(const Device& device, std::uintptr_t stream) {
  if (device.info().kind != DeviceKind::cuda) {
    throw py::value_error("a stream means nothing on " + device.info().id + ": it is for CUDA");
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python passes handles as integers
  return Device::adopt(reinterpret_cast<CUstream_st*>(stream), device.info().index);
}

void bind_device(py::module_& module) {
  py::class_<DeviceInfo>(module, "DeviceInfo", "One device that a loader can use.")
      .def_readonly("id", &DeviceInfo::id)
      .def_readonly("name", &DeviceInfo::name)
      .def_readonly("driver", &DeviceInfo::driver)
      .def_readonly("is_gpu", &DeviceInfo::is_gpu)
      .def_readonly("memory_bytes", &DeviceInfo::memory_bytes)
      .def_property_readonly(
          "kind", [](const DeviceInfo& info) { return info.id.substr(0, info.id.find(':')); })
      .def_property_readonly("transfers",
                             [](const DeviceInfo& info) {
                               py::list names;
                               for (const Transfer each : info.transfers) {
                                 names.append(name_of(each));
                               }
                               return names;
                             })
      .def("__repr__",
           [](const DeviceInfo& info) { return "<" + info.id + ": " + info.name + ">"; });

  py::class_<Device>(module, "Device")
      .def(py::init([](const std::string& id) {
        const WithoutGil released;
        return Device::open(id);
      }))
      .def("with_stream", &with_stream)
      .def_property_readonly("info", &Device::info, py::return_value_policy::copy);

  module.def("find_device", &detail::find_device, ReleaseGil(), py::return_value_policy::copy);
  module.def("count_like", &detail::count_like);
  module.def("assume_local_ranks", &detail::assume_local_ranks);
  module.def("job_is_on_one_machine", &detail::job_is_on_one_machine);
  module.def("default_threads", &default_threads);
  module.def("devices", &devices, ReleaseGil(),
             "The host, then each back end's devices with GPUs first.");
}

}  // namespace pinfeed::python
