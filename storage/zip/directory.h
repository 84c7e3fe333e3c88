#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/stored_file.h"

namespace pinfeed::detail {

/// The fixed part of the header that lies before each member's bytes.
constexpr std::uint64_t kZipHeaderBytes = 30;

struct ZipMember {
  std::uint64_t offset = 0;  ///< of its header
  /// This many bytes from `offset` hold its header and its packed bytes, and no other member's.
  std::uint64_t extent = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t size = 0;
  std::uint64_t name_start = 0;  ///< in ZipDirectory::names
  std::uint32_t name_size = 0;
  std::uint32_t crc = 0;
  std::uint16_t method = 0;
  bool is_encrypted = false;
};

/// What a zip archive says at its end about its members.
struct ZipDirectory {
  /// Throws SourceError if it is no zip archive, is damaged, or has members that overlap.
  explicit ZipDirectory(const StoredFile& file);

  /// In UTF-8, as unpacking would spell it. A folder's ends in a slash.
  std::string_view name(const ZipMember& member) const {
    return std::string_view(names).substr(member.name_start, member.name_size);
  }

  /// Sorted by name. Of several with one name it has the last, which is what unpacking leaves.
  std::vector<ZipMember> members;
  std::string names;

 private:
  void set_extents(const StoredFile::Facts& file);
  void sort_by_name(const StoredFile::Facts& file);
};

}  // namespace pinfeed::detail
