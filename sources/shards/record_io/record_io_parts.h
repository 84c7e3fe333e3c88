// MXNet's RecordIO records, and the images in them.
//
// A record has one part, or several if its payload holds the magic number: the writer cuts it
// there. A part is the magic number, a word with a flag and a length, the bytes, and padding to 4.
#pragma once

#include <optional>

#include "sources/shards/window.h"

namespace pinfeed::detail {

bool starts_with_record_magic(std::string_view bytes);

/// What starts a record's payload. `count` float labels follow it, and then the image.
struct ImageRecordHead {
  static constexpr std::size_t kBytes = 24;

  /// Empty if the payload, which has `size` bytes and begins with `start`, is too short for the
  /// head and its labels.
  static std::optional<ImageRecordHead> parse(std::string_view start, std::uint64_t size);

  std::uint64_t image_offset() const { return kBytes + sizeof(float) * count; }

  std::uint32_t count = 0;
  /// The record's one label, or the first two of its labels.
  float first = 0;
  float second = 0;
  std::uint64_t id = 0;
};

struct RecordOutline {
  std::uint64_t offset = 0;
  std::uint64_t stored_size = 0;  ///< of all its parts
  std::uint64_t payload_size = 0;
  std::optional<ImageRecordHead> head;
};

/// Reads the head of the record at `offset`, and not its image. Throws ShardDamage if no whole
/// record starts there.
RecordOutline outline_record(ShardWindow& window, std::uint64_t offset);

/// Joins a record's parts in place, and returns the payload. Throws ShardDamage unless `stored` is
/// exactly one record.
std::span<std::uint8_t> join_record_parts(std::span<std::uint8_t> stored);

}  // namespace pinfeed::detail
