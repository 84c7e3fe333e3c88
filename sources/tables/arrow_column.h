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
  /// Whether a row is a list of numbers, and not a single one.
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
  /// A bit for each row, which is 0 for a null. Empty if no row is null.
  Buffer validity;
  Buffer offsets;
  Buffer elements;
  /// As first_row and validity, for the elements of a column of lists.
  std::size_t first_element = 0;
  Buffer element_validity;
};

/// Every access is checked against the buffers, and one outside them is a SampleError.
class ArrowColumn {
 public:
  ArrowColumn(ArrowType type, std::vector<ArrowChunk> chunks);

  const ArrowType& type() const { return type_; }
  /// A row's bytes, or nothing if it is null. Only for the element type 's'.
  std::optional<std::string_view> bytes(std::size_t row) const;
  /// A row's value. Nothing if it or one of its elements is null, or an integer does not fit int64.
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
