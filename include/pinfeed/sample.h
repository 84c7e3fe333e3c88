#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "pinfeed/targets.h"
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

namespace detail {
class Reader;

/// Memory from which a sample's bytes need not be copied again.
class Lender {
 public:
  /// Null if it has no room.
  virtual std::uint8_t* lend(std::size_t size) = 0;

 protected:
  ~Lender() = default;
};
}  // namespace detail

/// What a source fills in. A thread reuses one Sample, and with it the memory that `allocate`
/// gives. Its columns and objects are allocated anew for each read.
struct Sample {  // NOLINT(misc-no-recursion): companions have no companions
  /// The encoded image: memory that the source keeps alive, or what `allocate` returned.
  std::span<const std::uint8_t> bytes;
  /// Set if `bytes` are pixels already.
  std::optional<RawImage> raw;
  /// A value for each of the source's columns.
  std::map<std::string, Value, std::less<>> columns;
  /// A file for each companion of Source::target_spec, in its order. The source resizes the list.
  /// NumPy's .npy serves for values that are in memory.
  std::vector<Sample> companions;
  Objects objects;
  /// Set by a loader with Color::raw, for a source that would otherwise bring pixels to 8 bits.
  bool keeps_depth = false;

  /// Readies it for the next read.
  void clear() {
    bytes = {};
    raw.reset();
    columns.clear();
    for (Sample& companion : companions) {
      companion.bytes = {};
      companion.raw.reset();
    }
    objects = {};
  }

  /// Points `bytes` at `size` bytes of the sample's own, for the source to fill.
  std::span<std::uint8_t> allocate(std::size_t size) {
    std::uint8_t* start =
        lender_ != nullptr ? std::exchange(lender_, nullptr)->lend(size) : nullptr;
    if (start == nullptr) {
      if (storage_.size() < size) storage_.resize(size);
      start = storage_.data();
    }
    bytes = {start, size};
    return {start, size};
  }

 private:
  friend class detail::Reader;

  std::vector<std::uint8_t> storage_;
  detail::Lender* lender_ = nullptr;  // only while a built-in source reads
};

}  // namespace pinfeed
