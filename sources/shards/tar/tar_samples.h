// Groups a tar's members into samples, as the webdataset library does.
#pragma once

#include "pinfeed/sample.h"
#include "sources/shards/table.h"
#include "sources/shards/window.h"

namespace pinfeed::detail {

/// The part after the last dot: "jpg" for both "jpg" and "mask.jpg".
inline std::string_view last_extension(std::string_view extension) {
  return extension.substr(extension.rfind('.') + 1);
}

/// Which members are a sample's image, label and mask. Extensions are in lower case, and run from
/// the first dot of a member's file name.
struct TarChoices {
  std::vector<std::string> images;  ///< by preference; empty for any image's
  std::string label;
  std::string mask;                ///< empty for none
  bool label_is_class = false;     ///< whether a label that is no number names a class
  bool numbers_are_names = false;  ///< whether every label does, as it is spelled
};

/// A sample's row in the index.
struct TarSample {
  struct Member {
    std::optional<std::size_t> column;  ///< empty for the image
    std::uint64_t offset;
    std::uint64_t size;
  };

  TarSample() = default;
  explicit TarSample(std::string_view row);
  void encode(std::string& row) const;

  std::string_view key;
  std::uint32_t image_header_hash = 0;
  std::vector<Member> members;  ///< in the order of the file
};

void scan_tar_samples(ShardWindow& window, const TarChoices& choices, ShardTable& table);

/// A member's text, without the spaces and line ends around it.
std::string_view without_blanks(std::string_view content);

/// A member's text as a number of `kind`, if it is one.
std::optional<Value> member_number(std::string_view content, ColumnKind kind);

}  // namespace pinfeed::detail
