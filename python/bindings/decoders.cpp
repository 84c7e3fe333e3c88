#include "python/bindings/decoders.h"

#include <cstring>

#include "pinfeed/check.h"
#include "pinfeed/decoder.h"
#include "python/bindings/gil.h"

namespace pinfeed::python {
namespace {

/// Runs `body` with the module pinfeed._pillow, which is not imported until a file needs it.
template <class Body>
auto with_pillow(const Body& body) {
  return call_python([&] {
    const py::module_ pillow = py::module_::import("pinfeed._pillow");
    try {
      return body(pillow);
    } catch (const py::error_already_set& raised) {
      if (!raised.matches(pillow.attr("Unreadable"))) throw;
      const py::bytes reason = py::str(raised.value()).attr("encode")("utf-8", "backslashreplace");
      throw SampleError(std::string(reason));
    }
  });
}

class PillowDecoder : public Decoder {
 public:
  std::optional<ImageHeader> read_header(const ImageFile& file) const override {
    return with_pillow([&](const py::module_& pillow) -> std::optional<ImageHeader> {
      const py::bytes data(reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size());
      const py::object found = pillow.attr("read_header")(data);
      if (found.is_none()) return {};
      const auto [image, format, width, height, orientation] =
          found.cast<std::tuple<py::object, std::string, int, int, int>>();
      return ImageHeader{format, {height, width}, orientation, SharedObject(image)};
    });
  }

  void decode(const ImageFile& file, const ImageHeader& header, ImageView image) const override {
    with_pillow([&](const py::module_& pillow) {
      const py::bytes rgbx = pillow.attr("decode")(
          std::any_cast<const SharedObject&>(header.state).get(),
          py::make_tuple(image.size.width, image.size.height), file.allow_truncated);
      const std::string_view rows = rgbx;
      const std::size_t row_bytes = image.size.width * sizeof(Pixel);
      for (int y = 0; y < image.size.height; ++y) {
        std::memcpy(image.row(y), &rows[y * row_bytes], row_bytes);
      }
    });
  }
};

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

std::vector<std::shared_ptr<const Decoder>> python_decoders() {
  return {std::make_shared<PillowDecoder>()};
}

void bind_check(py::module_& module) { module.def("check", &check_source); }

}  // namespace pinfeed::python
