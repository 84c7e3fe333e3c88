#include "sources/shards/example.h"

#include <bit>
#include <cstring>

#include "core/crc32c.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
T little_endian(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

bool masked_crc_is(std::string_view data, std::string_view stated) {
  return std::rotr(crc32c(data), 15) + 0xa282ead8 == little_endian<std::uint32_t>(stated);
}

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

  [[noreturn]] static void refuse() { throw ShardDamage("it is not a tf.Example"); }

 private:
  ByteRange take(std::uint64_t size) {
    if (size > rest_.size) refuse();
    rest_ = {rest_.offset + size, rest_.size - size};
    return {rest_.offset - size, size};
  }

  ShardWindow& window_;
  ByteRange rest_;
};

/// Calls visit(number, range) for each field that is a message or a string.
template <class Visit>
void each_delimited(ShardWindow& window, ByteRange message, const Visit& visit) {
  for (WireReader reader(window, message); reader.more();) {
    const WireReader::Field field = reader.field();
    if (field.type == WireReader::kDelimited) visit(field.number, field.value);
  }
}

/// `kind` is the list's field in Feature. Numbers may be packed or each in a field of its own.
void read_feature_list(ShardWindow& window, std::uint64_t kind, ByteRange list,
                       ExampleFeature& feature) {
  for (WireReader reader(window, list); reader.more();) {
    const WireReader::Field field = reader.field();
    if (field.number != 1) continue;
    if (kind == 1) {
      if (field.type != WireReader::kDelimited) WireReader::refuse();
      feature.texts.push_back(field.value);
      continue;
    }
    for (WireReader values(window, field.value); values.more();) {
      if (kind == 2) {
        feature.floats.push_back(values.real());
      } else {
        feature.integers.push_back(static_cast<std::int64_t>(values.varint()));
      }
    }
  }
}

ExampleFeature read_feature_entry(ShardWindow& window, ByteRange entry, std::string_view needed) {
  constexpr std::size_t kMostBytes = 64 << 10;
  ExampleFeature feature;
  ByteRange value;
  each_delimited(window, entry, [&](std::uint64_t number, ByteRange range) {
    if (number == 1 && range.size > kMostBytes) WireReader::refuse();
    if (number == 1) feature.name = window.view(range.offset, range.size);
    if (number == 2) value = range;
  });
  each_delimited(window, value, [&](std::uint64_t kind, ByteRange list) {
    const bool is_numbers = kind == 2 || kind == 3;
    if (kind == 1 || (is_numbers && (list.size <= kMostBytes || feature.name == needed))) {
      read_feature_list(window, kind, list, feature);
    }
  });
  return feature;
}

}  // namespace

bool is_frame_head(std::string_view bytes) {
  return bytes.size() >= kFrameHead && masked_crc_is(bytes.substr(0, 8), bytes.substr(8));
}

std::uint64_t frame_length(ShardWindow& window, std::uint64_t offset) {
  const std::string_view head = window.view_up_to(offset, kFrameHead);
  if (head.size() == kFrameHead && !is_frame_head(head)) {
    if (offset == 0) throw ShardDamage("it is not a TFRecord file: the first checksum is wrong");
    throw ShardDamage(text("it is damaged: the length at byte ", offset, " fails its checksum"));
  }
  const std::uint64_t left = window.size() - offset;
  if (left < kFrameHead + kFrameTail ||
      little_endian<std::uint64_t>(head) > left - kFrameHead - kFrameTail) {
    throw ShardDamage(text("it is truncated: it stops within the record at byte ", offset));
  }
  return little_endian<std::uint64_t>(head);
}

bool frame_is_intact(std::string_view frame) {
  if (frame.size() < kFrameHead + kFrameTail || !is_frame_head(frame)) return false;
  const std::size_t end = frame.size() - kFrameTail;
  return masked_crc_is(frame.substr(kFrameHead, end - kFrameHead), frame.substr(end));
}

std::vector<ExampleFeature> parse_example(ShardWindow& window, ByteRange message,
                                          std::string_view needed) {
  std::vector<ExampleFeature> features;
  features.reserve(16);
  each_delimited(window, message, [&](std::uint64_t number, ByteRange map) {
    if (number != 1) return;
    each_delimited(window, map, [&](std::uint64_t inner, ByteRange entry) {
      if (inner == 1) features.push_back(read_feature_entry(window, entry, needed));
    });
  });
  return features;
}

}  // namespace pinfeed::detail
