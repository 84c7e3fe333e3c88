#pragma once

#include <algorithm>
#include <string_view>

#include "pinfeed/image.h"

namespace pinfeed {

namespace pixels {
using std::clamp;
using std::max;
using std::min;
#pragma push_macro("FUNCTION")
#pragma push_macro("GLOBAL")
#undef FUNCTION
#undef GLOBAL
#define FUNCTION inline
#define GLOBAL
#include "pinfeed/pixel_functions.h"
#pragma pop_macro("GLOBAL")
#pragma pop_macro("FUNCTION")
}  // namespace pixels

/// A function from an image to one of the same size, for the host and every device. Define one with
/// PINFEED_KERNEL.
struct PixelKernel {
  std::string_view name;
  std::string_view body;
  void (*run_on_host)(pixels::Picture image, const int* arguments, ImageView out);
};

}  // namespace pinfeed

/// Defines a PixelKernel at namespace scope. The body returns the pixel at (`x`, `y`), given
/// `image` and the `arguments` that the plan passed. It is the C that C++, OpenCL and CUDA share,
/// with min, max, clamp and pixel_functions.h. Integers, and adding and multiplying floats, give
/// the same bits everywhere; dividing floats may not.
///
///     PINFEED_KERNEL(shift, { return pixel_at(image, x + arguments[0], y); });
// clang-format off
#define PINFEED_KERNEL(name, ...)                                                         \
  inline constexpr ::pinfeed::PixelKernel name{                                           \
      #name, #__VA_ARGS__,                                                                \
      [](::pinfeed::pixels::Picture image, [[maybe_unused]] const int* arguments,         \
         ::pinfeed::ImageView out) {                                                      \
        using namespace ::pinfeed::pixels;                                                \
        const auto body = [&]([[maybe_unused]] int x, [[maybe_unused]] int y) -> unsigned \
            __VA_ARGS__;                                                                  \
        for (int y = 0; y < image.height; ++y) {                                          \
          for (int x = 0; x < image.width; ++x) out.row(y)[x] = body(x, y);               \
        }                                                                                 \
      }}
// clang-format on
