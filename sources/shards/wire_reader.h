#pragma once

#include "sources/shards/little_endian.h"
#include "sources/shards/window.h"

namespace pinfeed::detail {

/// Bytes are not the protocol buffer that was expected. Only the caller knows which that is.
class WrongMessage : public ShardDamage {
 public:
  WrongMessage() : ShardDamage("it is not a protocol buffer") {}
};

/// A protocol buffer's fields, in turn.
class WireReader {
 public:
  enum Type { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  struct Field {
    std::uint64_t number;
    Type type;
    ByteRange value;  ///< still encoded, whatever the type
  };

  WireReader(ShardWindow& window, ByteRange range) : window_(window), rest_(range) {}

  bool more() const { return rest_.size != 0; }

  std::uint64_t varint() {
    const std::string_view bytes =
        window_.view(rest_.offset, std::min<std::uint64_t>(rest_.size, 10));
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      value |= static_cast<std::uint64_t>(bytes[i] & 0x7f) << (7 * i);
      if ((bytes[i] & 0x80) != 0) continue;
      take(i + 1);
      return value;
    }
    refuse();
  }

  float real() { return little_endian<float>(window_.view(take(4).offset, 4)); }

  Field field() {
    const std::uint64_t tag = varint();
    const std::uint64_t start = rest_.offset;
    switch (tag & 7) {
      case kVarint:
        varint();
        return {tag >> 3, kVarint, {start, rest_.offset - start}};
      case kFixed64:
        return {tag >> 3, kFixed64, take(8)};
      case kDelimited:
        return {tag >> 3, kDelimited, take(varint())};
      case kFixed32:
        return {tag >> 3, kFixed32, take(4)};
      default:
        refuse();
    }
  }

  [[noreturn]] static void refuse() { throw WrongMessage(); }

 private:
  ByteRange take(std::uint64_t size) {
    if (size > rest_.size) refuse();
    rest_ = {rest_.offset + size, rest_.size - size};
    return {rest_.offset - size, size};
  }

  ShardWindow& window_;
  ByteRange rest_;
};

}  // namespace pinfeed::detail
