#include "pinfeed/sources/shards.h"

#include "python/bindings/bindings.h"
#include "python/bindings/interruptible.h"

namespace pinfeed::python {

void bind_shards(py::module_& module) {
  using Texts = std::vector<std::string>;
  using LabelType = WebDatasetOptions::LabelType;
  py::enum_<LabelType>(module, "ShardLabelType")
      .value("auto", LabelType::automatic)
      .value("class", LabelType::classes)
      .value("id", LabelType::ids);
  module.def(
      "web_dataset",
      [](const Texts& shards, const std::string& image, const std::string& label,
         const Texts& classes, LabelType label_type, const std::string& mask) {
        return web_dataset(shards, {image, label, classes, label_type, mask});
      },
      py::call_guard<Interruptible>());
  module.def(
      "tf_record",
      [](const Texts& files, const std::string& image, const std::string& label,
         std::int64_t offset, const Texts& classes) {
        return tf_record(files, {image, label, offset, classes});
      },
      py::call_guard<Interruptible>());
}

}  // namespace pinfeed::python
