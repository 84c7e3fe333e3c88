#pragma once

#include <algorithm>
#include <vector>

#include "sources/index/encoding.h"

namespace pinfeed::detail {

/// One part of an index, as it is written: append a sample's row to `bytes`, then end it.
struct RowWriter {
  void end_row() { put_word(ends, bytes.size()); }
  std::size_t size() const { return ends.size() / 8; }
  void shrink() {
    ends.shrink_to_fit();
    bytes.shrink_to_fit();
  }

  std::string ends;
  std::string bytes;
};

/// A row of bytes for each sample, in parts: shards, or class folders. It owns none of them.
class Rows {
 public:
  struct Row {
    std::size_t part;
    std::size_t place;  ///< within the part
    std::string_view bytes;
  };

  void add_part(std::string_view ends, std::string_view bytes) {
    parts_.push_back({ends, bytes});
    starts_.push_back(size() + ends.size() / 8);
  }

  std::size_t size() const { return starts_.back(); }
  std::size_t part_size(std::size_t part) const { return starts_[part + 1] - starts_[part]; }

  Row operator[](std::size_t index) const {
    const std::size_t part = std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
    const std::size_t place = index - starts_[part];
    const auto [ends, bytes] = parts_.at(part);
    const std::uint64_t begin = place == 0 ? 0 : word_at(ends, place - 1);
    const std::uint64_t end = word_at(ends, place);
    require_in_index(begin <= end && end <= bytes.size());
    return {part, place, bytes.substr(begin, end - begin)};
  }

 private:
  struct Part {
    std::string_view ends;
    std::string_view bytes;
  };

  std::vector<Part> parts_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace pinfeed::detail
