#include "sources/lmdb/entries.h"

#include <array>

#include "sources/lmdb/cursor.h"
#include "sources/lmdb/datum.h"

namespace pinfeed::detail {
namespace {

enum class LmdbLayout : std::uint8_t { images, datums, text };

constexpr std::string_view kImageKeyStart = "image-";

bool is_numbered_image_key(std::string_view key) {
  return key.size() > kImageKeyStart.size() && key.starts_with(kImageKeyStart) &&
         key.find_first_not_of("0123456789", kImageKeyStart.size()) == key.npos;
}

std::string label_key_of(std::string_view image_key) {
  return std::string("label-").append(image_key.substr(kImageKeyStart.size()));
}

/// Writers keep the number of samples, or their keys, under these.
bool is_bookkeeping_key(std::string_view key) {
  constexpr std::array<std::string_view, 4> kKeys{"num-samples", "length", "__len__", "__keys__"};
  return std::ranges::find(kKeys, key) != kKeys.end();
}

/// A pickle ends in a full stop. It starts with its protocol's number, or in the two oldest
/// protocols with a tuple, a list, a dict or a class.
bool is_pickled(ShardWindow& window, ByteRange value) {
  if (value.size < 3) return false;
  const std::string_view start = window.view(value.offset, 2);
  const bool has_protocol = start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  return (has_protocol || std::string_view("(]}c").find(start[0]) != std::string_view::npos) &&
         window.view(value.offset + value.size - 1, 1) == ".";
}

/// Decides by the majority of the first values, so that one broken value is only one bad sample.
LmdbLayout find_lmdb_layout(LmdbCursor& cursor, ShardWindow& window) {
  constexpr int kMostLookedAt = 32;
  int seen = 0;
  int datums = 0;
  int floats = 0;
  int pickles = 0;
  bool has_numbered_images = false;
  bool has_text = cursor.find("num-samples").has_value();
  for (auto entry = cursor.first(); entry && seen < kMostLookedAt; entry = cursor.next()) {
    if (is_bookkeeping_key(entry->key)) continue;
    if (is_numbered_image_key(entry->key)) {
      has_numbered_images = true;
      has_text = has_text || cursor.find(label_key_of(entry->key));
    } else if (has_numbered_images && has_text) {
      continue;
    }
    ++seen;
    if (const auto datum = Datum::parse(window, entry->value)) {
      ++datums;
      if (datum->has_floats && datum->data.size == 0) ++floats;
    } else if (is_pickled(window, entry->value)) {
      ++pickles;
    }
  }
  if (2 * pickles > seen) {
    throw ShardDamage(
        "its values are pickled, and unpickling can run any code. Store the image files' own "
        "bytes, or, if you trust it, give FromSequence a dataset that unpickles them");
  }
  if (2 * floats > seen) {
    throw ShardDamage(
        "its Datums have float_data, and pinfeed reads only 8-bit or encoded images; write them "
        "with the field 'data'");
  }
  // Other keys of a text dataset may sort before its images, which mostly count from 1.
  if ((has_text && has_numbered_images) ||
      (cursor.find("image-000000001") && cursor.find("label-000000001"))) {
    return LmdbLayout::text;
  }
  return 2 * datums > seen ? LmdbLayout::datums : LmdbLayout::images;
}

void add_lmdb_sample(const LmdbRow& row, const ShardTable::Label& label, ShardTable& table) {
  row.append_to(table.rows.bytes);
  table.digest.add(row.key).add(row.text);
  table.add_to_digest(label);
  table.end_sample(label, row.value.size);
}

void add_datum(const LmdbCursor::Entry& entry, ShardWindow& window, ShardTable& table) {
  LmdbRow row{LmdbRow::Form::datum, entry.value, entry.key};
  ShardTable::Label label;
  if (const auto datum = Datum::parse(window, entry.value)) {
    if (datum->is_raw() && datum->channels != 1) row.form = LmdbRow::Form::planar_datum;
    // A label of 0 may be left out. If every one is, there are no labels.
    if (datum->label) table.note_column("label", ColumnKind::integer, true);
    label = std::int64_t{datum->label.value_or(0)};
  }
  add_lmdb_sample(row, label, table);
}

void add_image_with_text(const LmdbCursor::Entry& entry, std::optional<ByteRange> text,
                         bool label_is_class, ShardWindow& window, ShardTable& table) {
  LmdbRow row{LmdbRow::Form::image, entry.value, entry.key};
  ShardTable::Label label;
  if (text) table.note_column("label", ColumnKind::text, true);
  if (text && text->size <= kLargestColumnBytes) {
    row.form = LmdbRow::Form::labelled_image;
    row.text = window.view(text->offset, text->size);
    if (label_is_class) label = std::string(row.text);
  }
  add_lmdb_sample(row, label, table);
}

}  // namespace

LmdbRow LmdbRow::decode(std::string_view row) {
  IndexCursor stored(row);
  LmdbRow decoded{
      static_cast<Form>(stored.number() % 4), {stored.number(), stored.number()}, stored.text()};
  if (decoded.form == Form::labelled_image) decoded.text = stored.text();
  return decoded;
}

void LmdbRow::append_to(std::string& rows) const {
  put_number(rows, static_cast<std::uint64_t>(form));
  put_number(rows, value.offset);
  put_number(rows, value.size);
  put_text(rows, key);
  if (form == Form::labelled_image) put_text(rows, text);
}

void scan_lmdb_entries(const std::string& path, ShardWindow& window, bool label_is_class,
                       ShardTable& table) {
  LmdbCursor cursor(path, window);
  const LmdbLayout layout = find_lmdb_layout(cursor, window);
  for (auto entry = cursor.first(); entry; entry = cursor.next()) {
    if (is_bookkeeping_key(entry->key)) continue;
    if (layout == LmdbLayout::images) {
      add_lmdb_sample({LmdbRow::Form::image, entry->value, entry->key}, {}, table);
    } else if (layout == LmdbLayout::datums) {
      add_datum(*entry, window, table);
    } else if (is_numbered_image_key(entry->key)) {
      add_image_with_text(*entry, cursor.find(label_key_of(entry->key)), label_is_class, window,
                          table);
    }
  }
}

}  // namespace pinfeed::detail
