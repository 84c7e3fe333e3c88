#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>
#include <unistd.h>

#include <string_view>

#include "pinfeed/device.h"

namespace pinfeed::python {

namespace py = pybind11;

/// Releases the GIL for a scope. Python ends a daemon thread that asks for the GIL during shutdown
/// by unwinding it, which aborts the process if it passes a destructor. This parks the thread
/// instead.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { restore(); }

  /// Runs Python's signal handlers, and throws what they raise.
  void check_signals() const {
    restore();
    std::exception_ptr raised;
    if (PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(py::error_already_set());
    PyEval_SaveThread();
    if (raised) std::rethrow_exception(raised);
  }

 private:
  void restore() const noexcept {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      for (;;) pause();
    }
  }

  PyThreadState* thread_;
};

using ReleaseGil = py::call_guard<WithoutGil>;

/// As os.fsdecode: a file's name need not be UTF-8.
inline py::str to_str(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

inline py::list to_strs(const std::vector<std::string>& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(to_str(text));
  return list;
}

/// A CUDA device's context with one of the caller's streams.
Device with_stream(const Device& device, std::uintptr_t stream);

void bind_annotations(py::module_& module);
void bind_arrays(py::module_& module);
void bind_arrow(py::module_& module);
void bind_check(py::module_& module);
void bind_combined(py::module_& module);
void bind_device(py::module_& module);
void bind_doctor(py::module_& module);
void bind_file_list(py::module_& module);
void bind_from_sequence(py::module_& module);
void bind_gil();
void bind_lambda(py::module_& operators);
void bind_loader(py::module_& module);
void bind_loader_options(py::module_& module);
void bind_operators(py::module_& module);
void bind_parquet(py::module_& module);
void bind_recorded(py::module_& module);
void bind_shards(py::module_& module);
void bind_sources(py::module_& module);
void bind_storage(py::module_& module);
void install_storage_hooks();
void bind_tensor(py::module_& module);

}  // namespace pinfeed::python
