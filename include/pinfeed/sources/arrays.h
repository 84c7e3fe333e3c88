#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pinfeed/source.h"

namespace pinfeed {

/// Images of one size in NHWC order, in memory that someone else owns.
struct ImageArray {
  const std::uint8_t* data = nullptr;
  std::size_t count = 0;
  Size size;
  /// Gray, gray and alpha, RGB or RGBA. Alpha is dropped.
  int channels = 3;
  /// Bytes to the next image, row, pixel and channel, of either sign. By default there are no gaps.
  std::optional<std::array<std::ptrdiff_t, 4>> strides{};
  /// The source holds this for as long as it lives. Without it, `data` must outlive the source.
  std::shared_ptr<const void> owner{};
};

struct ArraysOptions {
  /// None, or one for each image: class ids, numbers, class names or vectors.
  std::variant<std::monostate, std::vector<std::int64_t>, std::vector<double>,
               std::vector<std::string>, std::vector<std::vector<float>>>
      labels{};
  /// Class names by id. By default, the names among `labels` in sorted order.
  std::vector<std::string> classes{};
};

/// It keeps no copy of the pixels. An image with gaps is gathered each time that it is read.
std::shared_ptr<Source> arrays(ImageArray images, ArraysOptions options = {});

}  // namespace pinfeed
