#include "core/messages/warnings.h"
#include "pinfeed/error.h"
#include "python/bindings/bindings.h"
#include "python/bindings/call.h"

namespace pinfeed::python {
namespace {

/// A message must be printable even if it holds a name that is not UTF-8.
py::str message_of(const std::exception& error) {
  return py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
}

template <class... Arguments>
void set_error(const char* type_name, const Arguments&... arguments) {
  const py::object type = py::module_::import("pinfeed._errors").attr(type_name);
  PyErr_SetObject(type.ptr(), type(arguments...).ptr());
}

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const PythonError& error) {
    error.restore();
  } catch (const SampleError& error) {
    const py::object index = error.index() < 0 ? py::none() : py::cast(error.index());
    set_error("SampleError", message_of(error), index, to_str(error.name()),
              to_str(error.reason()));
  } catch (const SourceError& error) {
    set_error("SourceError", message_of(error));
  } catch (const DeviceError& error) {
    set_error("DeviceError", message_of(error));
  } catch (const Error& error) {
    set_error("Error", message_of(error));
  } catch (const std::invalid_argument& error) {
    py::set_error(PyExc_ValueError, py::str(detail::printable(error.what())));
  }
}

/// The frame below is pinfeed's own constructor or function, and the one below that the user's.
void warn_in_python(std::string_view message) {
  call_python([&] {
    if (PyErr_WarnEx(PyExc_UserWarning, std::string(message).c_str(), 2) != 0) {
      throw py::error_already_set();
    }
  });
}

}  // namespace
}  // namespace pinfeed::python

PYBIND11_MODULE(_native, module) {
  using namespace pinfeed::python;
  py::register_local_exception_translator(translate);
  module.attr("error_translator") = py::capsule(reinterpret_cast<void*>(&translate));
  bind_gil();
  pinfeed::detail::set_warning_handler(warn_in_python);
  module.def("warn", &pinfeed::detail::warn);
  module.attr("__version__") = PINFEED_VERSION;
  bind_device(module);
  bind_tensor(module);
  bind_storage(module);
  bind_sources(module);
  bind_shards(module);
  bind_annotations(module);
  bind_file_list(module);
  bind_operators(module);
  bind_arrays(module);
  bind_arrow(module);
  bind_parquet(module);
  bind_combined(module);
  bind_from_sequence(module);
  bind_loader_options(module);
  bind_loader(module);
  bind_recorded(module);
  bind_check(module);
  bind_doctor(module);
}
