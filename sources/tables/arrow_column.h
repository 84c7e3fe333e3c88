// A column in Apache Arrow's memory layout, read from its buffers without Arrow's library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "pinfeed/sample.h"

namespace pinfeed::detail {

/// Each row is a run of elements.
struct ArrowType {
  /// A code of Python's `struct`: one of "?bBhHiIqQfd", or 's' for bytes and text.
  char element = 's';
  /// Numbers come as a vector, not singly.
  bool list = false;
  /// The size of one offset: 4 or 8, or 0 if every run has `width` elements.
  std::size_t offset_bytes = 0;
  std::size_t width = 1;
};

struct ArrowChunk {
  using Buffer = std::span<const std::uint8_t>;

  std::size_t rows = 0;
  /// Where a slice starts in `validity` and `offsets`.
  std::size_t first_row = 0;
  /// Empty if no row is null.
  Buffer validity;
  Buffer offsets;
  Buffer elements;
  /// The same two for a list's elements.
  std::size_t first_element = 0;
  Buffer element_validity;
};

/// Every access is checked against the buffers, and one outside them is a SampleError.
class ArrowColumn {
 public:
  ArrowColumn(ArrowType type, std::vector<ArrowChunk> chunks);

  const ArrowType& type() const { return type_; }
  /// Nothing if the row is null. Only for the element 's'.
  std::optional<std::string_view> bytes(std::size_t row) const;
  /// Nothing if the row or one of its elements is null, or if an integer does not fit int64.
  std::optional<Value> value(std::size_t row) const;

 private:
  struct Run {
    const ArrowChunk* chunk;
    std::size_t begin;
    std::size_t end;
  };
  std::optional<Run> run(std::size_t row) const;

  ArrowType type_;
  std::vector<ArrowChunk> chunks_;
  std::vector<std::size_t> ends_;  // of each chunk, in rows
};

}  // namespace pinfeed::detail
