#include "pinfeed/storage.h"

#include "python/bindings/bindings.h"
#include "python/bindings/interruptible.h"
#include "storage/store.h"

namespace pinfeed::python {

void bind_storage(py::module_& module) {
  install_storage_hooks();
  py::class_<Storage>(module, "Storage")
      .def(py::init([](std::string endpoint, std::string region,
                       std::map<std::string, std::string> headers,
                       std::optional<std::size_t> connections, double timeout) {
        Storage storage{std::move(endpoint), std::move(region), std::move(headers), connections,
                        std::chrono::duration<double>(timeout)};
        detail::check_settings(storage);
        return storage;
      }));
  module.def("is_url", &detail::is_url);
  module.def("shown_path", [](std::string_view path) { return to_str(detail::shown_file(path)); });
  module.def("list_url", [](const std::string& folder, const Storage& storage) {
    std::vector<std::string> names;
    {
      const Interruptible released;
      for (auto& file : detail::Store(storage).list(folder, detail::Remote::Depth::one_level)) {
        names.push_back(std::move(file.name));
      }
    }
    return to_strs(names);
  });
}

}  // namespace pinfeed::python
