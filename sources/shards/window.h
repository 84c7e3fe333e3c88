#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace pinfeed::detail {

/// What a parser finds wrong with a shard. Its caller adds which shard, or which sample.
class ShardDamage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A parser's view of a shard. From a file it reads only a little around the places asked for, so
/// that indexing does not read the images.
class ShardWindow {
 public:
  /// Fills the span from an offset, and returns how much of it there was.
  using Read = std::function<std::size_t(std::uint64_t, std::span<std::uint8_t>)>;

  explicit ShardWindow(std::string_view whole) : size_(whole.size()), held_(whole) {}
  ShardWindow(std::uint64_t size, Read read) : size_(size), read_(std::move(read)) {}
  ShardWindow(const ShardWindow&) = delete;
  ShardWindow& operator=(const ShardWindow&) = delete;

  std::uint64_t size() const { return size_; }

  /// The bytes at `offset`, valid until the next call unless the whole shard is in memory. Throws
  /// ShardDamage if they go past the end.
  std::string_view view(std::uint64_t offset, std::size_t count) {
    if (offset > size_ || count > size_ - offset) throw ShardDamage("it is truncated");
    if (offset < start_ || offset + count > start_ + held_.size()) {
      constexpr std::size_t kLeastRead = 4096;
      buffer_.resize(std::max(count, kLeastRead));
      const std::span room(reinterpret_cast<std::uint8_t*>(buffer_.data()), buffer_.size());
      held_ = {buffer_.data(), read_(offset, room)};
      start_ = offset;
      if (held_.size() < count) throw ShardDamage("it became shorter while it was read");
    }
    return held_.substr(offset - start_, count);
  }

  /// As view, but returns fewer bytes at the end of the shard.
  std::string_view view_up_to(std::uint64_t offset, std::size_t count) {
    return view(offset, std::min<std::uint64_t>(count, size_ - offset));
  }

 private:
  std::uint64_t size_;
  Read read_;
  std::string buffer_;
  std::uint64_t start_ = 0;
  std::string_view held_;
};

}  // namespace pinfeed::detail
