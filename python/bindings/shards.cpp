#include "pinfeed/sources/shards.h"

#include "pinfeed/sources/lmdb.h"
#include "python/bindings/bindings.h"
#include "python/bindings/interruptible.h"
#include "sources/shards/shard_source.h"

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
         const Texts& classes, LabelType label_type, const std::string& mask, bool label_from_shard,
         const Storage& storage, const std::string& index) {
        using LabelFrom = WebDatasetOptions::LabelFrom;
        return web_dataset(
            shards, {image, label, classes, label_type, mask,
                     label_from_shard ? LabelFrom::shard : LabelFrom::member, storage, index});
      },
      py::call_guard<Interruptible>());
  module.def(
      "tf_record",
      [](const Texts& files, const std::string& image, const std::string& label,
         std::int64_t offset, const Texts& classes, const Storage& storage,
         const std::string& index) {
        return tf_record(files, {image, label, offset, classes, storage, index});
      },
      py::call_guard<Interruptible>());
  module.def(
      "record_io",
      [](const Texts& files, const Texts& classes, const Storage& storage,
         const std::string& index) {
        return record_io(files, {classes, storage, index});
      },
      py::call_guard<Interruptible>());
  module.def(
      "lmdb",
      [](const std::filesystem::path& path, const Texts& classes) { return lmdb(path, {classes}); },
      py::call_guard<Interruptible>());
  module.def(
      "publish_index",
      [](const Source& source, const std::filesystem::path& path) {
        dynamic_cast<const detail::ShardSource&>(source).publish(path);
      },
      py::call_guard<Interruptible>());
}

}  // namespace pinfeed::python
