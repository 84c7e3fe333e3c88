#include "python/bindings/decoders.h"

#include <cstring>

#include "pinfeed/decoder.h"
#include "python/bindings/call.h"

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
      const py::object strips =
          pillow.attr("decode")(std::any_cast<const SharedObject&>(header.state).get(),
                                py::make_tuple(image.size.width, image.size.height),
                                file.allow_truncated, file.clip_deep_gray);
      const std::size_t row_bytes = image.size.width * sizeof(Pixel);
      int y = 0;
      for (const py::handle strip : strips) {
        auto rows = strip.cast<std::string_view>();
        for (; rows.size() >= row_bytes && y < image.size.height; rows.remove_prefix(row_bytes)) {
          std::memcpy(image.row(y++), rows.data(), row_bytes);
        }
      }
    });
  }
};

}  // namespace

std::vector<std::shared_ptr<const Decoder>> python_decoders() {
  return {std::make_shared<PillowDecoder>()};
}

}  // namespace pinfeed::python
