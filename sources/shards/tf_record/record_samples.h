#pragma once

#include "sources/shards/table.h"
#include "sources/shards/window.h"

namespace pinfeed::detail {

/// The names of the features that hold the image and the label.
struct RecordChoices {
  std::string image;
  std::string label;
  bool label_is_class = false;  ///< whether a label of bytes names a class
};

/// A record's row is two numbers: its frame's offset, and the length of its data.
void scan_record_samples(ShardWindow& window, const RecordChoices& choices, ShardTable& table);

}  // namespace pinfeed::detail
