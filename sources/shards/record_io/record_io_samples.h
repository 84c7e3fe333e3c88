#pragma once

#include "sources/shards/table.h"
#include "sources/shards/window.h"

namespace pinfeed::detail {

/// A RecordIO sample's row in the index.
struct RecordIORow {
  static RecordIORow decode(std::string_view row);
  void append_to(std::string& rows) const;

  std::uint64_t offset = 0;
  std::uint64_t stored_size = 0;
  /// In a face dataset only the first of a record's labels counts.
  bool is_face = false;
};

/// The class id, if the label is a whole number.
ShardTable::Label class_of_float(float label);

/// Adds each of a shard's samples to `table`. Throws ShardDamage.
void scan_record_io_samples(ShardWindow& window, ShardTable& table);

}  // namespace pinfeed::detail
