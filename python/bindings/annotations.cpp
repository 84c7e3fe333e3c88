#include "pinfeed/sources/annotations.h"

#include "python/bindings/bindings.h"
#include "python/bindings/interruptible.h"

namespace pinfeed::python {

void bind_annotations(py::module_& module) {
  using Path = std::filesystem::path;
  using Kind = CompanionSpec::Kind;
  py::enum_<Kind>(module, "CompanionKind")
      .value("masks", Kind::masks)
      .value("images", Kind::images)
      .value("planes", Kind::planes);
  py::class_<CompanionFolder>(module, "CompanionFolder")
      .def(py::init([](Kind kind, const Path& folder,
                       const decltype(CompanionNaming::replace)& replace, const std::string& suffix,
                       int scale) {
        return CompanionFolder{kind, folder, {replace, suffix}, scale};
      }));

  module.def("paired", &paired, py::call_guard<Interruptible>());
  module.def(
      "coco",
      [](const Path& folder, const Path& annotations) {
        const std::shared_ptr<Coco> source = coco(folder, annotations);
        return std::pair(std::shared_ptr<Source>(source), source->category_ids());
      },
      py::call_guard<Interruptible>());
  module.def(
      "yolo",
      [](const Path& folder, const std::optional<Path>& labels,
         const std::vector<std::string>& classes) {
        return yolo(folder, {labels, classes});
      },
      py::call_guard<Interruptible>());
}

}  // namespace pinfeed::python
