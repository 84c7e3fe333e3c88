#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "plan/steps.h"

namespace pinfeed::detail {

struct Filter;

/// An Axis as a table that the host and the kernels both read. Each output has one row: the first
/// input that it reads, counted from begin(), and then count() weights, for that input and those
/// after it.
class Taps {
 public:
  explicit Taps(const Axis& axis);

  int count() const;
  int outputs() const { return axis_.count; }
  /// The inputs that are read at all.
  int begin() const { return begin_; }
  int length() const { return length_; }
  /// A bound on the inputs that any `outputs` neighbouring outputs read.
  int most_read(int outputs) const;

  std::size_t table_size() const { return static_cast<std::size_t>(outputs()) * (count() + 1); }
  void write_table(std::int32_t* table) const;

 private:
  /// The first input of output `scaled` of the resize, in the coordinates of the step's input.
  int start_of(int scaled) const;

  Axis axis_;
  std::shared_ptr<const Filter> filter_;  // null if the axis does not resize
  int begin_;
  int length_;
};

}  // namespace pinfeed::detail
