#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <string_view>

#include "pinfeed/device.h"

namespace pinfeed::python {

namespace py = pybind11;

using ReleaseGil = py::call_guard<py::gil_scoped_release>;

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

void bind_bench(py::module_& module);
void bind_device(py::module_& module);
void bind_doctor(py::module_& module);
void bind_loader(py::module_& module);
void bind_operators(py::module_& module);
void bind_sources(py::module_& module);
void bind_tensor(py::module_& module);

}  // namespace pinfeed::python
