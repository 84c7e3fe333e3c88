#include "sources/tables/arrow.h"

#include "python/bindings/gil.h"
#include "python/bindings/numbers.h"

namespace pinfeed::python {
namespace {

/// Takes a pyarrow.Buffer or None.
detail::ArrowChunk::Buffer arrow_buffer(const py::object& buffer) {
  if (buffer.is_none()) return {};
  const py::buffer_info info = py::buffer(buffer).request();
  return {static_cast<const std::uint8_t*>(info.ptr), static_cast<std::size_t>(info.size)};
}

/// Takes a pinfeed._sources.arrow_column.Column.
detail::ArrowColumn arrow_column(py::handle column) {
  const auto count = [](py::handle from, const char* name) {
    return from.attr(name).cast<std::size_t>();
  };
  std::vector<detail::ArrowChunk> chunks;
  for (const py::handle chunk : column.attr("chunks")) {
    chunks.push_back({count(chunk, "rows"), count(chunk, "first_row"),
                      arrow_buffer(chunk.attr("validity")), arrow_buffer(chunk.attr("offsets")),
                      arrow_buffer(chunk.attr("elements")), count(chunk, "first_element"),
                      arrow_buffer(chunk.attr("element_validity"))});
  }
  return {{column.attr("element").cast<char>(), column.attr("is_list").cast<bool>(),
           count(column, "offset_bytes"), count(column, "width")},
          std::move(chunks)};
}

std::shared_ptr<Source> arrow_of(std::size_t size, const Numbers<std::size_t>& rows,
                                 const py::object& encoded, const py::object& path,
                                 const py::dict& columns, std::vector<std::string> label_names,
                                 std::vector<std::string> classes) {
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
  const WithoutGil released;
  return detail::arrow(std::move(table), std::move(classes));
}

}  // namespace

void bind_arrow(py::module_& module) { module.def("arrow", &arrow_of); }

}  // namespace pinfeed::python
