#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "sources/parquet/thrift.h"

namespace pinfeed::detail {

/// The bytes of some pages: all in memory, or in a file of which only the parts asked for are read.
class PageBytes {
 public:
  /// Fills the whole span from an offset, or throws.
  using Read = std::function<void(std::uint64_t offset, std::span<char> into)>;

  explicit PageBytes(std::string_view all) : size_(all.size()), held_(all) {}
  PageBytes(std::uint64_t size, Read read) : size_(size), read_(std::move(read)) {}
  PageBytes(const PageBytes&) = delete;
  PageBytes& operator=(const PageBytes&) = delete;

  std::uint64_t size() const { return size_; }
  bool is_in_memory() const { return !read_; }

  /// The view lasts until the next call.
  std::string_view view(std::uint64_t offset, std::uint64_t count) {
    if (offset > size_ || count > size_ - offset) throw ParquetCutShort();
    if (offset < held_from_ || offset + count > held_from_ + held_.size()) {
      held_ = {};
      buffer_.resize(std::min(std::max(count, kSmallestRead), size_ - offset));
      read_(offset, buffer_);
      held_ = buffer_;
      held_from_ = offset;
    }
    return held_.substr(offset - held_from_, count);
  }

 private:
  static constexpr std::uint64_t kSmallestRead = 1024;

  std::uint64_t size_;
  Read read_;
  std::string buffer_;
  std::string_view held_;
  std::uint64_t held_from_ = 0;
};

}  // namespace pinfeed::detail
