#include "pinfeed/sources/file_list.h"

#include "python/bindings/bindings.h"
#include "python/bindings/interruptible.h"

namespace pinfeed::python {

void bind_file_list(py::module_& module) {
  using Options = FileListOptions;
  py::enum_<Options::LabelType>(module, "LabelType")
      .value("auto", Options::LabelType::automatic)
      .value("class", Options::LabelType::classes)
      .value("text", Options::LabelType::text)
      .value("float", Options::LabelType::floats);

  py::enum_<Options::LabelFrom>(module, "LabelFrom").value("folder", Options::LabelFrom::folder);

  py::class_<Options>(module, "FileListOptions")
      .def(py::init())
      .def_readwrite("labels", &Options::labels)
      .def_readwrite("root", &Options::root)
      .def_readwrite("path_column", &Options::path_column)
      .def_readwrite("label_columns", &Options::label_columns)
      .def_readwrite("path_template", &Options::path_template)
      .def_readwrite("classes", &Options::classes)
      .def_readwrite("label_type", &Options::label_type)
      .def_readwrite("header", &Options::header)
      .def_readwrite("delimiter", &Options::delimiter)
      .def_readwrite("decimal", &Options::decimal)
      .def_readwrite("encoding", &Options::encoding)
      .def_readwrite("label_from", &Options::label_from)
      .def_readwrite("storage", &Options::storage);

  module.def("read_file_list", &read_file_list, py::call_guard<Interruptible>());
  module.def("file_list", &file_list, py::call_guard<Interruptible>());
}

}  // namespace pinfeed::python
