#include "sources/shards/tf_record/example.h"

#include <bit>

#include "core/hashing/crc32c.h"
#include "core/text.h"
#include "sources/shards/wire_reader.h"

namespace pinfeed::detail {
namespace {

bool masked_crc_is(std::string_view data, std::string_view stated) {
  return std::rotr(crc32c(data), 15) + 0xa282ead8 == little_endian<std::uint32_t>(stated);
}

/// Calls visit(number, range) for each field that is a message or a string.
template <class Visit>
void each_delimited(ShardWindow& window, ByteRange message, const Visit& visit) {
  for (WireReader reader(window, message); reader.more();) {
    const WireReader::Field field = reader.field();
    if (field.type == WireReader::kDelimited) visit(field.number, field.value);
  }
}

/// `kind` is the list's field number in Feature: 1 for bytes, 2 for floats and 3 for integers.
/// Numbers may be packed, or each in a field of its own.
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
  try {
    each_delimited(window, message, [&](std::uint64_t number, ByteRange map) {
      if (number != 1) return;
      each_delimited(window, map, [&](std::uint64_t inner, ByteRange entry) {
        if (inner == 1) features.push_back(read_feature_entry(window, entry, needed));
      });
    });
  } catch (const WrongMessage&) {
    throw ShardDamage("it is not a tf.Example");
  }
  return features;
}

}  // namespace pinfeed::detail
