#pragma once

#include "sources/shards/table.h"
#include "sources/shards/window.h"

namespace pinfeed::detail {

/// An LMDB sample's row in the index.
struct LmdbRow {
  enum class Form : std::uint8_t {
    image,           ///< an image file, with no label
    labelled_image,  ///< the same, with `text`
    datum,
    planar_datum,  ///< a Datum whose pixels must be rearranged
  };

  static LmdbRow decode(std::string_view row);
  void append_to(std::string& rows) const;

  Form form = Form::image;
  ByteRange value;
  std::string_view key;
  std::string_view text{};
};

/// Finds out how the database at `path`, which `window` shows, holds its images, and lists them.
/// With `label_is_class`, text labels name classes. Throws ShardDamage.
void scan_lmdb_entries(const std::string& path, ShardWindow& window, bool label_is_class,
                       ShardTable& table);

}  // namespace pinfeed::detail
