#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "pinfeed/types.h"

namespace pinfeed {

/// One sample's entry in a column. A batch gets int64, float32, strings or float32 rows from these.
using Value = std::variant<std::int64_t, double, std::string, std::vector<float>>;

/// The shape of an image that is not encoded: rows of pixels with nothing between them.
struct RawImage {
  Size size;
  /// Gray, gray and alpha, RGB or RGBA. Alpha is dropped.
  int channels = 3;
};

/// What a source fills in. A thread reuses one Sample, so that reading allocates nothing.
struct Sample {
  /// The encoded image: memory that the source keeps alive, or what `allocate` returned.
  std::span<const std::uint8_t> bytes;
  /// Set if `bytes` are pixels already.
  std::optional<RawImage> raw;
  /// A value for each of the source's columns.
  std::map<std::string, Value, std::less<>> columns;

  /// Readies it for the next read.
  void clear() {
    bytes = {};
    raw.reset();
    columns.clear();
  }

  /// Points `bytes` at `size` bytes of the sample's own, for the source to fill.
  std::span<std::uint8_t> allocate(std::size_t size) {
    if (storage_.size() < size) storage_.resize(size);
    bytes = {storage_.data(), size};
    return {storage_.data(), size};
  }

 private:
  std::vector<std::uint8_t> storage_;
};

}  // namespace pinfeed
