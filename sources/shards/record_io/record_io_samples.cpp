#include "sources/shards/record_io/record_io_samples.h"

#include <bit>
#include <cmath>
#include <deque>

#include "core/text.h"
#include "sources/shards/record_io/record_io_parts.h"

namespace pinfeed::detail {
namespace {

/// Keys from `first` up to `end`.
struct KeyRange {
  std::uint64_t first;
  std::uint64_t end;
};

std::uint64_t image_bytes_of(const RecordOutline& record) {
  return record.head ? record.payload_size - record.head->image_offset() : 0;
}

/// InsightFace's datasets have a header record, and a record for each identity. Those have no
/// image, and their two labels are a range of keys.
std::optional<KeyRange> key_range_of(const RecordOutline& record) {
  if (!record.head || record.head->count != 2 || image_bytes_of(record) != 0) return {};
  const auto key = [](float label) {
    const ShardTable::Label whole = class_of_float(label);
    const auto* number = std::get_if<std::int64_t>(&whole);
    return number != nullptr && *number > 0 ? static_cast<std::uint64_t>(*number) : 0;
  };
  const KeyRange range{key(record.head->first), key(record.head->second)};
  return range.first != 0 && range.end != 0 ? std::optional(range) : std::nullopt;
}

/// Removes the header and identity records, and returns true, if `records` are a face dataset.
///
/// Its header has the key 0, and gives the keys of the identity records; the images have the keys
/// before those. Keys are stored only in the .idx file, but writers repeat them as the ids.
bool keep_only_faces(std::deque<RecordOutline>& records) {
  const auto has_range = [](const RecordOutline& each) { return key_range_of(each).has_value(); };
  const auto ranges = static_cast<std::uint64_t>(std::ranges::count_if(records, has_range));
  const std::uint64_t images = records.size() - ranges;
  std::optional<KeyRange> identities;
  for (const RecordOutline& record : records) {
    const std::optional<KeyRange> keys = key_range_of(record);
    if (!keys || !record.head || keys->end < keys->first) continue;
    if (keys->first == images + 1) {
      identities = keys;
      break;
    }
    if (record.head->id != 0 || keys->end == keys->first) continue;
    // Past 2^24 a float32 rounds the keys.
    const std::uint64_t rounding = keys->end >> 23;
    if (keys->end - keys->first < ranges + rounding) {
      identities = keys;
    } else if (&record == &records.front() && keys->first > records.size()) {
      throw ShardDamage(text("it is truncated: its header counts ", keys->first - 1,
                             " faces, and it has ", images));
    }
  }
  if (!identities) return false;
  // A face whose image is empty looks like an identity, but must be reported as a bad sample.
  const bool has_too_many = ranges > identities->end - identities->first + 1;
  std::erase_if(records, [&](const RecordOutline& record) {
    const std::uint64_t id = record.head ? record.head->id : 0;
    const bool is_empty_face = has_too_many && id != 0 && id + (id >> 23) < identities->first;
    return has_range(record) && !is_empty_face;
  });
  return true;
}

}  // namespace

RecordIORow RecordIORow::decode(std::string_view row) {
  IndexCursor stored(row);
  return {stored.number(), stored.number(), stored.more()};
}

void RecordIORow::append_to(std::string& rows) const {
  put_number(rows, offset);
  put_number(rows, stored_size);
  if (is_face) put_number(rows, 1);
}

ShardTable::Label class_of_float(float label) {
  if (!(std::abs(label) < 0x1p62F) || label != std::trunc(label)) return {};
  return static_cast<std::int64_t>(label);
}

void scan_record_io_samples(ShardWindow& window, ShardTable& table) {
  std::deque<RecordOutline> records;
  for (std::uint64_t at = 0; at < window.size(); at += records.back().stored_size) {
    records.push_back(outline_record(window, at));
  }
  if (!records.empty() && std::ranges::none_of(records, image_bytes_of)) {
    throw ShardDamage("its records hold no images, as im2rec and recordio.pack_img write them");
  }
  const bool is_face = keep_only_faces(records);
  for (const RecordOutline& record : records) {
    ShardTable::Label label;
    // A record without an image is a bad sample, whose labels must not change the column's kind.
    if (const auto& head = record.head; head && image_bytes_of(record) != 0) {
      const bool is_vector = head->count > 1 && !is_face;
      if (!is_vector) label = class_of_float(head->first);
      const ColumnKind scalar = label.index() == 0 ? ColumnKind::real : ColumnKind::integer;
      table.note_column("label", is_vector ? ColumnKind::vector : scalar, true);
      table.digest.add(head->id).add(std::bit_cast<std::uint32_t>(head->first));
    }
    table.digest.add(record.payload_size);
    RecordIORow{record.offset, record.stored_size, is_face}.append_to(table.rows.bytes);
    table.end_sample(label, image_bytes_of(record));
  }
}

}  // namespace pinfeed::detail
