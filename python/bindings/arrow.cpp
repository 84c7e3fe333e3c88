#include "sources/tables/arrow.h"

#include "python/bindings/arrow_column.h"
#include "python/bindings/gil.h"
#include "python/bindings/interruptible.h"
#include "python/bindings/numbers.h"

namespace pinfeed::python {
namespace {

std::shared_ptr<Source> arrow_of(std::size_t size, const Numbers<std::size_t>& rows,
                                 const py::object& encoded, const py::object& path,
                                 const py::dict& columns, std::vector<std::string> label_names,
                                 std::vector<std::string> classes, const Storage& storage) {
  detail::ArrowTable table;
  table.size = size;
  table.rows = to_vector(rows);
  if (!encoded.is_none()) table.encoded = arrow_column(encoded);
  if (!path.is_none()) table.path = arrow_column(path);
  for (const auto& [name, column] : columns) {
    table.columns.emplace(name.cast<std::string>(), arrow_column(column));
  }
  table.label_names = std::move(label_names);
  table.owner = std::make_shared<SharedObject>(py::make_tuple(encoded, path, columns));
  table.storage = storage;
  const Interruptible released;
  return detail::arrow(std::move(table), std::move(classes));
}

}  // namespace

void bind_arrow(py::module_& module) { module.def("arrow", &arrow_of); }

}  // namespace pinfeed::python
