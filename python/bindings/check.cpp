#include "pinfeed/check.h"

#include "python/bindings/call.h"
#include "python/bindings/decoders.h"

namespace pinfeed::python {
namespace {

py::dict check_source(const Source& source, std::size_t threads, bool allow_truncated,
                      std::uint64_t max_pixels, const py::function& progress) {
  CheckOptions options{threads, {true, allow_truncated, max_pixels, python_decoders()}};
  options.progress = [&](std::size_t done) {
    call_python([&] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      progress(done);
    });
  };
  const CheckReport report = [&] {
    const WithoutGil released;
    return check(source, options);
  }();
  py::list sizes;
  for (const auto& [size, count] : report.sizes) {
    sizes.append(py::make_tuple(size.width, size.height, count));
  }
  py::list bad;
  for (const BadSample& sample : report.bad) {
    bad.append(py::make_tuple(sample.index, to_str(sample.name), to_str(sample.reason)));
  }
  using py::literals::operator""_a;
  return py::dict("good"_a = report.good, "bytes"_a = report.bytes, "formats"_a = report.formats,
                  "sizes"_a = sizes, "labels"_a = report.labels, "bad"_a = bad);
}

}  // namespace

void bind_check(py::module_& module) { module.def("check", &check_source); }

}  // namespace pinfeed::python
