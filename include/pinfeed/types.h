#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace pinfeed {

enum class DType { uint8, float32, float16, bfloat16, int32, int64, boolean };

std::size_t size_of(DType dtype);
/// NumPy's name for the type.
std::string_view name_of(DType dtype);

/// How a batch of images lies in memory. `channels_last` has NCHW's shape and NHWC's strides.
enum class Layout { nchw, nhwc, channels_last };

/// What becomes of a batch whose images differ in size.
enum class Unequal {
  raise,
  pad,   ///< with zeros below and to the right, after Normalize
  list,  ///< a tensor for each sample
};

/// What the caller is about to do with some memory. `write` replaces all of it.
enum class Access { read, write, read_write };

using Shape = std::vector<std::int64_t>;

/// Height comes first, as in torchvision. One number makes a square.
struct Size {
  int height = 0;
  int width = 0;

  constexpr Size() = default;
  constexpr Size(int side) : height(side), width(side) {}
  constexpr Size(int rows, int columns) : height(rows), width(columns) {}
  constexpr std::size_t area() const {
    return static_cast<std::size_t>(height) * static_cast<std::size_t>(width);
  }
  bool operator==(const Size&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  static constexpr Rect of(Size size) { return {0, 0, size.width, size.height}; }
  constexpr Size size() const { return {height, width}; }
  bool operator==(const Rect&) const = default;
};

}  // namespace pinfeed
