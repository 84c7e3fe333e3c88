#include "pinfeed/operators/lambda.h"

#include <pybind11/numpy.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "pinfeed/graph.h"
#include "python/bindings/call.h"

namespace pinfeed::python {
namespace {

using LevelArray = py::array_t<std::uint8_t, py::array::c_style>;

std::vector<std::uint8_t> levels_of(ImageView image, int channels) {
  std::vector<std::uint8_t> levels(image.size.area() * static_cast<std::size_t>(channels));
  std::uint8_t* out = levels.data();
  for (int y = 0; y < image.size.height; ++y) {
    for (const Pixel pixel : std::span(image.row(y), image.row(y) + image.size.width)) {
      for (int c = 0; c < channels; ++c) *out++ = static_cast<std::uint8_t>(pixel >> (8 * c));
    }
  }
  return levels;
}

void store_levels(const std::uint8_t* in, ImageView image, int channels) {
  for (int y = 0; y < image.size.height; ++y) {
    for (Pixel& pixel : std::span(image.row(y), image.row(y) + image.size.width)) {
      pixel = channels == 1 ? in[0] * 0x010101U : in[0] | Pixel{in[1]} << 8 | Pixel{in[2]} << 16;
      in += channels;
    }
  }
}

/// Pixels are converted without the GIL. The array is a copy, because the function may keep it.
void run_lambda(const UserFunction& user, const HostCall& call) {
  const ImageView image = call.image;
  std::vector<std::uint8_t> levels = levels_of(image, call.channels);
  user.with([&](py::handle function) {
    const LevelArray given({image.size.height, image.size.width, call.channels}, levels.data());
    const LevelArray result = function(given, call.random.bits());
    if (static_cast<std::size_t>(result.size()) != levels.size()) {
      throw std::logic_error("Lambda: the result has another size");
    }
    std::copy_n(result.data(), levels.size(), levels.data());
  });
  store_levels(levels.data(), image, call.channels);
}

}  // namespace

void bind_lambda(py::module_& operators) {
  // `function(array, seed)` returns an array of the same shape.
  operators.def("Lambda", [](const py::function& function) -> Operator {
    return Lambda{
        [user = UserFunction(function)](const HostCall& call) { run_lambda(user, call); }};
  });
}

}  // namespace pinfeed::python
