#include <pybind11/numpy.h>

#include "core/messages/warnings.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "pinfeed/image.h"
#include "pinfeed/source.h"
#include "python/bindings/bindings.h"
#include "python/bindings/decoders.h"
#include "python/bindings/interruptible.h"
#include "sources/image_extensions.h"
#include "storage/local/read_file.h"

namespace pinfeed::python {
namespace {

/// `data` is the file's contents, or else `name` is its path.
py::array decode_one(const std::string& name, const std::optional<std::string_view>& data,
                     bool exif_orientation, bool allow_truncated, std::uint64_t max_pixels) {
  ImageBuffer buffer;
  ImageView image;
  std::vector<std::string> warnings;
  try {
    const WithoutGil released;
    const detail::HeldWarnings held(warnings);
    Sample sample;
    if (data) {
      sample.bytes = {reinterpret_cast<const std::uint8_t*>(data->data()), data->size()};
    } else {
      detail::read_file(name, sample);
    }
    image = decode(sample.bytes, buffer,
                   {exif_orientation, allow_truncated, max_pixels, python_decoders()});
  } catch (const SampleError& error) {
    throw SampleError(-1, name, error.reason());
  }
  for (const std::string& warning : warnings) detail::warn(detail::text(name, ": ", warning));
  py::array_t<std::uint8_t> rgb({image.size.height, image.size.width, 3});
  std::uint8_t* out = rgb.mutable_data();
  for (int y = 0; y < image.size.height; ++y) {
    for (const Pixel pixel : std::span(image.row(y), image.size.width)) {
      for (const int shift : {0, 8, 16}) *out++ = static_cast<std::uint8_t>(pixel >> shift);
    }
  }
  return rgb;
}

/// For each field of targets, what it holds: a companion's kind, or else its own name.
py::dict target_kinds(const Source& source) {
  const TargetSpec spec = source.target_spec();
  py::dict kinds;
  for (const CompanionSpec& companion : spec.companions) {
    kinds[to_str(companion.name)] = py::cast(companion.kind).attr("name");
  }
  for (const auto& [name, is_there] : {std::pair{"boxes", spec.boxes},
                                       {"box_labels", spec.box_labels},
                                       {"instances", spec.instances},
                                       {"keypoints", spec.keypoints}}) {
    if (is_there) kinds[name] = name;
  }
  return kinds;
}

}  // namespace

void bind_sources(py::module_& module) {
  py::class_<Source, std::shared_ptr<Source>>(module, "Source")
      // The public sources are Python subclasses, which pass what a factory below made.
      .def(py::init([](std::shared_ptr<Source> made) { return made; }))
      .def("__len__", &Source::size)
      .def("_target_kinds", &target_kinds)
      .def("_columns", [](const Source& self) { return to_strs(self.columns()); })
      .def("_labels", &Source::labels, ReleaseGil())
      .def("_classes", [](const Source& self) { return to_strs(self.classes()); });

  module.def(
      "image_folder",
      [](const std::filesystem::path& root, std::vector<std::string> classes,
         std::vector<std::string> extensions, const Storage& storage) {
        return image_folder(root, {std::move(classes), std::move(extensions), storage});
      },
      py::call_guard<Interruptible>());
  module.def("decode", &decode_one);
  module.def("is_image_extension", [](std::string_view extension) {
    return detail::image_extension_rank(extension) ||
           detail::is_other_image_extension(detail::lower(extension));
  });
}

}  // namespace pinfeed::python
