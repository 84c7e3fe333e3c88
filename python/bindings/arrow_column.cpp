#include "python/bindings/arrow_column.h"

namespace pinfeed::python {
namespace {

/// Takes a pyarrow.Buffer or None.
detail::ArrowChunk::Buffer arrow_buffer(const py::object& buffer) {
  if (buffer.is_none()) return {};
  const py::buffer_info info = py::buffer(buffer).request();
  return {static_cast<const std::uint8_t*>(info.ptr), static_cast<std::size_t>(info.size)};
}

}  // namespace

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

}  // namespace pinfeed::python
