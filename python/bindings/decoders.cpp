#include "python/bindings/decoders.h"

#include <cstring>

#include "decoders/values/value_decoder.h"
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

/// From NumPy's `dtype.str`, such as "<u2".
detail::NumberType number_type_named(const std::string& name) {
  return {static_cast<detail::NumberType::Kind>(name.at(1)), name.at(2) - '0', name[0] == '>'};
}

class PillowDecoder : public Decoder, public detail::ValueDecoder {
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

  detail::ValueLayout value_layout(const ImageHeader& header) const override {
    return with_pillow([&](const py::module_& pillow) {
      const auto [bands, type, is_mask] =
          pillow.attr("value_layout")(std::any_cast<const SharedObject&>(header.state).get())
              .cast<std::tuple<int, std::string, bool>>();
      return detail::ValueLayout{bands, number_type_named(type), is_mask};
    });
  }

  detail::ValueGrid decode_values(const ImageFile& file, const ImageHeader& header,
                                  detail::ValueUse use, detail::ByteBuffer& buffer) const override {
    return with_pillow([&](const py::module_& pillow) {
      const auto [bands, type, data] =
          pillow
              .attr("decode_values")(std::any_cast<const SharedObject&>(header.state).get(),
                                     py::make_tuple(header.size.width, header.size.height),
                                     file.allow_truncated, use == detail::ValueUse::mask)
              .cast<std::tuple<int, std::string, py::bytes>>();
      const std::string_view values = data;
      std::uint8_t* copy = buffer.take(values.size());
      std::memcpy(copy, values.data(), values.size());
      return detail::ValueGrid::dense(copy, header.size, bands, number_type_named(type));
    });
  }
};

}  // namespace

std::vector<std::shared_ptr<const Decoder>> python_decoders() {
  return {std::make_shared<PillowDecoder>()};
}

}  // namespace pinfeed::python
