#include "sources/parquet/parquet.h"

#include "python/bindings/arrow_column.h"
#include "python/bindings/gil.h"
#include "python/bindings/interruptible.h"
#include "sources/parquet/metadata.h"

namespace pinfeed::python {
namespace {

using detail::ParquetFiles;

py::list read_parquet_ranges(const ParquetFiles& files,
                             const std::vector<ParquetFiles::Range>& ranges) {
  std::vector<std::string> pieces;
  {
    const Interruptible released;
    pieces = files.read(ranges);
  }
  py::list list;
  for (std::string& piece : pieces) list.append(py::bytes(std::exchange(piece, {})));
  return list;
}

/// `sections()` is an iterator of bytes.
detail::Index cached_parquet_index(const ParquetFiles& files, const std::string& options,
                                   const py::function& sections) {
  const Interruptible released;
  return files.cached_index(options, [&](const detail::Index::Out& add_section) {
    const py::gil_scoped_acquire held;
    for (const py::handle section : sections()) {
      const auto bytes = section.cast<std::string_view>();
      const Interruptible released_again;  // reporting progress takes the GIL
      add_section(bytes);
    }
  });
}

/// The page's size as it is stored and when it is unpacked, its rows, and whether it needs the
/// dictionary. Nothing if `head` is too short to tell.
std::optional<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, bool>> parquet_page_header(
    std::string_view head) {
  try {
    const detail::PageHeader page(head);
    return {{page.header_bytes + page.stored_bytes, page.unpacked_bytes,
             page.has_rows() ? page.values : 0, page.needs_dictionary()}};
  } catch (const detail::ParquetCutShort&) {
    return std::nullopt;
  }
}

std::shared_ptr<Source> parquet_of(std::shared_ptr<ParquetFiles> files, const detail::Index& index,
                                   std::string published, const std::string& options,
                                   const py::object& path, const py::dict& columns,
                                   std::vector<std::string> label_names,
                                   std::vector<std::string> classes, const Storage& storage) {
  detail::ArrowTable table;
  table.storage = storage;
  table.source_name = "Parquet";
  if (!path.is_none()) table.path = arrow_column(path);
  for (const auto& [name, column] : columns) {
    table.columns.emplace(name.cast<std::string>(), arrow_column(column));
  }
  table.label_names = std::move(label_names);
  table.owner = std::make_shared<SharedObject>(py::make_tuple(path, columns));
  const Interruptible released;
  auto images =
      std::make_shared<const detail::ParquetImages>(std::move(files), index, std::move(published));
  table.size = images->totals().rows;
  return detail::parquet(std::move(images), std::move(table), std::move(classes), options);
}

}  // namespace

void bind_parquet(py::module_& module) {
  py::class_<detail::Index>(module, "ParquetIndex")
      .def("__len__", &detail::Index::size)
      .def("address_and_size",
           [](const detail::Index& index, std::size_t section) {
             const std::string_view bytes = index[section];
             return std::pair(reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size());
           })
      .def("publish", &ParquetFiles::publish, ReleaseGil());
  py::class_<ParquetFiles, std::shared_ptr<ParquetFiles>>(module, "ParquetFiles")
      .def(py::init([](const std::vector<std::string>& patterns, const Storage& storage) {
        const Interruptible released;
        return std::make_shared<ParquetFiles>(patterns, storage);
      }))
      .def("__len__", &ParquetFiles::size)
      .def("name", [](const ParquetFiles& all, std::size_t i) { return to_str(all[i].facts.name); })
      .def("size", [](const ParquetFiles& all, std::size_t i) { return all[i].facts.size; })
      .def("read", &read_parquet_ranges)
      .def("cached_index", &cached_parquet_index)
      .def("published_index", &ParquetFiles::published_index, py::call_guard<Interruptible>());

  // For these three, damage is a RuntimeError.
  module.def("parquet_page_indexes", &detail::page_index_ranges);
  module.def("parquet_listed_pages", [](std::string_view page_index) {
    py::list pages;
    for (const detail::ListedPage& page : detail::listed_pages(page_index)) {
      pages.append(py::make_tuple(page.offset, page.size, page.first_row));
    }
    return pages;
  });
  module.def("parquet_page_header", &parquet_page_header);
  module.def("parquet", &parquet_of);
}

}  // namespace pinfeed::python
